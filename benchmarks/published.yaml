# The field's benchmark problems. Each `reference` names a public data file, which is no part of this repository:
# burgers_shock.mat is from maziarraissi/PINNs, the other MAT files from sifanexisted/jaxpi2, the rest from PINNacle.
burgers:
  domain: {x: [-1, 1], t: [0, 1]}
  fields: [u]
  constants: {nu: 0.01/pi}
  equations: ["u_t + u*u_x = nu*u_xx"]
  conditions: ["u(x, 0) = -sin(pi*x)", "u(-1, t) = u(1, t) = 0"]
  reference: {file: burgers_shock.mat, columns: {u: usol}, axes: [x, t]}

allen-cahn:
  domain: {x: [-1, 1], t: [0, 1]}
  fields: [u]
  equations: ["u_t = 1e-4*u_xx + 5*u - 5*u^3"]
  conditions: ["u(x, 0) = x^2*cos(pi*x)", "u(-1, t) = u(1, t)", "u_x(-1, t) = u_x(1, t)"]
  reference: {file: allen_cahn.mat, columns: {u: usol}, axes: [t, x]}

kdv:
  domain: {x: [-1, 1], t: [0, 1]}
  fields: [u]
  equations: ["u_t + u*u_x + 0.022^2*u_xxx = 0"]
  conditions: ["u(x, 0) = cos(pi*x)", "u(-1, t) = u(1, t)", "u_x(-1, t) = u_x(1, t)", "u_xx(-1, t) = u_xx(1, t)"]
  reference: {file: kdv.mat, columns: {u: usol}, axes: [t, x]}

kuramoto-sivashinsky:           # the first half of the published time
  domain: {x: [0, 2*pi], t: [0, 0.5]}
  fields: [u]
  equations: ["u_t + 100/16*u*u_x + 100/16^2*u_xx + 100/16^4*u_xxxx = 0"]
  conditions:
    - u(x, 0) = cos(x)*(1 + sin(x))
    - u(0, t) = u(2*pi, t)
    - u_x(0, t) = u_x(2*pi, t)
    - u_xx(0, t) = u_xx(2*pi, t)
    - u_xxx(0, t) = u_xxx(2*pi, t)
  reference: {file: ks_chaotic.mat, columns: {u: usol}, axes: [t, x]}

four-holes:
  domain: {x: [-0.5, 0.5], y: [-0.5, 0.5]}
  shapes:
    a: {centre: {x: 0.3, y: 0.3}, radius: 0.1}
    b: {centre: {x: -0.3, y: 0.3}, radius: 0.1}
    c: {centre: {x: 0.3, y: -0.3}, radius: 0.1}
    d: {centre: {x: -0.3, y: -0.3}, radius: 0.1}
  region: box - a - b - c - d
  fields: [u]
  equations: ["u_xx + u_yy = 0"]
  conditions: ["u = 1 on box", "u = 0 on a + b + c + d"]
  reference: {file: poisson1_cg_data.dat}

cavity:
  domain: {x: [0, 1], y: [0, 1]}
  fields: [u, v, p]
  constants: {nu: 0.01}
  equations: &navier-stokes
    - u*u_x + v*u_y + p_x = nu*(u_xx + u_yy)
    - u*v_x + v*v_y + p_y = nu*(v_xx + v_yy)
    - u_x + v_y = 0
  conditions:
    - u(x, 1) = 4*x*(1 - x)
    - u(x, 0) = 0
    - u(0, y) = u(1, y) = 0
    - v = 0 on boundary
    - p(0, 0) = 0
  reference: {file: lid_driven_a4.dat}

backward-step:                  # as published: the outlet has too few conditions
  domain: {x: [0, 4], y: [0, 2]}
  shapes:
    step: {box: {x: [0, 2], y: [1, 2]}}
  region: box - step
  fields: [u, v, p]
  constants: {nu: 0.01}
  equations: *navier-stokes
  conditions:
    - u(0, y) = 4*y*(1 - y)
    - v(0, y) = 0
    - p(4, y) = 0
    - u(x, 0) = v(x, 0) = 0
    - u(x, 2) = v(x, 2) = 0
    - u = 0 on step
    - v = 0 on step
  reference: {file: ns_0_obstacle.dat}

long-time-heat:
  domain: {x: [0, 1], y: [0, 1], t: [0, 100]}
  fields: [u]
  equations: ["u_t = 0.001*(u_xx + u_yy) + 5*sin(u^2)*(1 + 2*sin(pi*t/4))*sin(4*pi*x)*sin(2*pi*y)"]
  conditions: ["u(x, y, 0) = sin(4*pi*x)*sin(3*pi*y)", "u = 0 on boundary"]
  reference: {file: heat_longtime.dat}
