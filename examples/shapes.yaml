# Parts with holes, curved walls, corners and several materials. Each has a closed form to be judged against.
problems:
  annulus:                      # a pipe wall, heated inside and cooled by convection outside
    domain: {x: [-2, 2], y: [-2, 2]}
    shapes:
      wall: {centre: {x: 0, y: 0}, radius: 2}
      bore: {centre: {x: 0, y: 0}, radius: 0.5}
    region: wall - bore
    fields: [T]
    constants: {h: 3, hot: 400, air: 300}
    equations: ["T_xx + T_yy = 0"]
    conditions:
      - T = hot on bore
      - dn(T) + h*(T - air) = 0 on wall
    quantities:
      heat_lost: -dn(T) on wall
    exact: hot - (hot - air) * log(sqrt(x^2 + y^2) / 0.5) / (log(4) + 1/(2*h))

  eccentric:                    # the field of a line source and its image
    domain: {x: [-1, 1], y: [-1, 1]}
    shapes:
      wall: {centre: {x: 0, y: 0}, radius: 1}
      core: {centre: {x: 0.4, y: 0}, radius: 0.4}
    region: wall - core
    fields: [u]
    equations: ["u_xx + u_yy = 0"]
    conditions: ["u = 0 on wall", "u = 1 on core"]
    exact: log(((x - 0.5)^2 + y^2) / ((1 - x/2)^2 + y^2/4)) / log(0.25)

  shell:
    domain: {x: [-2, 2], y: [-2, 2], z: [-2, 2]}
    shapes:
      outer: {centre: {x: 0, y: 0, z: 0}, radius: 2}
      inner: {centre: {x: 0, y: 0, z: 0}, radius: 1}
    region: outer - inner
    fields: [u]
    equations: ["u_xx + u_yy + u_zz = 0"]
    conditions: ["u = 1 on inner", "u = 0 on outer"]
    exact: 2/sqrt(x^2 + y^2 + z^2) - 1

  inclusion:                    # a fibre of ten times the conductivity, in a uniform gradient
    domain: {x: [-1, 1], y: [-1, 1]}
    shapes:
      fibre: {centre: {x: 0, y: 0}, radius: 0.4}
    fields: [u]
    definitions:
      k: 10 if inside(fibre) else 1
      far: x * (1 - 9/11 * 0.4^2 / (x^2 + y^2))
    equations: ["diff(k*u_x, x) + diff(k*u_y, y) = 0"]
    conditions: ["u = far on boundary"]
    exact: 2/11 * x if inside(fibre) else far

  kirsch:                       # a quarter of a steel plate with a hole, in tension; the stress peaks at 3 S
    domain: {x: [0, 0.04], y: [0, 0.04]}
    shapes:
      hole: {centre: {x: 0, y: 0}, radius: 0.01}
    region: box - hole
    fields: [u, v]
    constants: {E: 2.1e11, nu: 0.3, S: 1.0e8, a: 0.01}
    definitions:
      sxx: E/(1 - nu^2) * (u_x + nu*v_y)
      syy: E/(1 - nu^2) * (v_y + nu*u_x)
      sxy: E/(2*(1 + nu)) * (u_y + v_x)
      r: sqrt(x^2 + y^2)
      angle: atan2(y, x)
      far_xx: S*(1 - (a/r)^2*(1.5*cos(2*angle) + cos(4*angle)) + 1.5*(a/r)^4*cos(4*angle))
      far_yy: S*(-(a/r)^2*(0.5*cos(2*angle) - cos(4*angle)) - 1.5*(a/r)^4*cos(4*angle))
      far_xy: S*(-(a/r)^2*(0.5*sin(2*angle) + sin(4*angle)) + 1.5*(a/r)^4*sin(4*angle))
      kappa: (3 - nu)/(1 + nu)
      size: S*a*(1 + nu)/(4*E)
    equations:
      - diff(sxx, x) + diff(sxy, y) = 0
      - diff(sxy, x) + diff(syy, y) = 0
    conditions:
      - sxx*n_x + sxy*n_y = 0 on hole
      - sxy*n_x + syy*n_y = 0 on hole
      - u(0, y) = 0
      - sxy(0, y) = 0
      - v(x, 0) = 0
      - sxy(x, 0) = 0
      - sxx(0.04, y) = far_xx(0.04, y)
      - sxy(0.04, y) = far_xy(0.04, y)
      - syy(x, 0.04) = far_yy(x, 0.04)
      - sxy(x, 0.04) = far_xy(x, 0.04)
    quantities:
      concentration: sxx(0, 0.01) / S
    exact:
      u: size*(r/a*(kappa + 1)*cos(angle) + 2*a/r*((1 + kappa)*cos(angle) + cos(3*angle)) - 2*(a/r)^3*cos(3*angle))
      v: size*(r/a*(kappa - 3)*sin(angle) + 2*a/r*((1 - kappa)*sin(angle) + sin(3*angle)) - 2*(a/r)^3*sin(3*angle))

  l-shape:                      # the gradient is infinite in the inner corner
    domain: {x: [-1, 1], y: [-1, 1]}
    shapes:
      notch: {box: {x: [0, 1], y: [-1, 0]}}
    region: box - notch
    fields: [u]
    definitions:
      angle: 3*pi/4 + atan2(-x - y, y - x)
      solution: (x^2 + y^2)^(1/3) * sin(2*angle/3)
    equations: ["u_xx + u_yy = 0"]
    conditions: ["u = 0 on notch", "u = solution on box"]
    exact: solution

  two-materials:                # glass on copper
    domain: {x: [0, 1]}
    fields: [T]
    definitions:
      k: 1.38 if x < 0.5 else 400
    equations: ["diff(k*T_x, x) = 0"]
    conditions: ["T(0) = 293.15", "k*T_x(1) = 200"]
    exact: 293.15 + 200*(min(x, 0.5)/1.38 + max(x - 0.5, 0)/400)

  two-materials-square:
    domain: {x: [0, 1], y: [0, 1]}
    fields: [T]
    definitions:
      k: 1.38 if x < 0.5 else 400
    equations: ["diff(k*T_x, x) + diff(k*T_y, y) = 0"]
    conditions: ["T(0, y) = 293.15", "k*T_x(1, y) = 200", "T_y(x, 0) = 0", "T_y(x, 1) = 0"]
    exact: 293.15 + 200*(min(x, 0.5)/1.38 + max(x - 0.5, 0)/400)

  beam:                         # loaded on a tenth of its length
    domain: {x: [0, 6]}
    fields: [w]
    equations: ["1.75e7*w_xxxx = 1e4*(2.7 < x < 3.3)"]
    conditions: ["w(0) = 0", "w(6) = 0", "w_xx(0) = 0", "w_xx(6) = 0"]
    exact: (1e4/24*(max(x - 2.7, 0)^4 - max(x - 3.3, 0)^4) - 500*x^3 + 13455*x) / 1.75e7

  dose:                         # a minute's infusion in a day
    domain: {t: [0, 24]}
    fields: [A]
    equations: ["A' = -0.16*A + 30000*(12 < t < 12 + 1/60)"]
    conditions: ["A(0) = 0"]
    exact: 30000/0.16 * (exp(-0.16*max(t - 12 - 1/60, 0)) - exp(-0.16*max(t - 12, 0)))

studies:
  parts:
    problem: [annulus, eccentric, shell, inclusion, kirsch, l-shape, two-materials, two-materials-square, beam, dose]
    width: [4, 12]
    seeds: 3
  pipe-reach:                   # trained left of x = 1, and tested right of it
    problem: annulus
    width: 8
    seeds: 3
    train_on: {x: [-2, 1]}
