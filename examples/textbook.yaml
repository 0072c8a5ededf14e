# Textbook problems in their own units, on default settings.
problems:
  predators:                     # Lotka and Volterra
    domain: {t: [0, 15]}
    fields: [x, y]
    equations:
      - x' = 1.1*x - 0.4*x*y
      - y' = 0.1*x*y - 0.4*y
    conditions:
      - x(0) = 10
      - y(0) = 5
  epidemic:                      # grows from an unstable state
    domain: {t: [0, 160]}
    fields: [S, I, R]
    constants: {N: 1e6, beta: 0.3, gamma: 0.1}
    equations:
      - S' = -beta*S*I/N
      - I' = beta*S*I/N - gamma*I
      - R' = gamma*I
    conditions:
      - S(0) = N - 1000
      - I(0) = 1000
      - R(0) = 0
  van-der-pol:
    domain: {t: [0, 20]}
    fields: [x]
    equations:
      - x'' - (1 - x^2)*x' + x = 0
    conditions:
      - x(0) = 2
      - x'(0) = 0
  cantilever:                    # fourth order, in SI units
    domain: {x: [0, 3]}
    fields: [w]
    constants: {E: 2.1e11, I: 8e-6, q: 5000}
    equations:
      - E*I*w_xxxx = q
    conditions:
      - w(0) = w_x(0) = 0
      - w_xx(3) = w_xxx(3) = 0
  boundary-layer:
    domain: {x: [0, 1]}
    fields: [u]
    equations:
      - u_x - 0.01*u_xx = 1
    conditions:
      - u(0) = u(1) = 0
  fin:                           # a Robin condition, in kelvin
    domain: {x: [0, 0.05]}
    fields: [T]
    constants: {k: 200, h: 50}
    equations:
      - T_xx = 400*(T - 293)
    conditions:
      - T(0) = 373
      - k*T_x(0.05) + h*(T(0.05) - 293) = 0
  capacitor:                     # microseconds
    domain: {t: [0, 5e-6]}
    fields: [V]
    equations:
      - 1e-6*V' + V = 5
    conditions:
      - V(0) = 0
  blasius:
    domain: {eta: [0, 8]}
    fields: [f]
    equations:
      - 2*f''' + f*f'' = 0
    conditions:
      - f(0) = f'(0) = 0
      - f'(8) = 1
  lane-emden:                    # a singular coefficient
    domain: {x: [0, 5]}
    fields: [y]
    equations:
      - y'' + 2/x*y' + y^5 = 0
    conditions:
      - y(0) = 1
      - y'(0) = 0
    exact: 1/sqrt(1 + x^2/3)
  two-layers:                    # a piecewise coefficient
    domain: {x: [0, 1]}
    fields: [u]
    definitions:
      k: 1 if x < 0.5 else 10
    energy: k*u_x^2/2
    conditions:
      - u(0) = 0
      - u(1) = 1
    exact: where(x < 0.5, 20/11*x, 9/11 + 2/11*x)
  pulled-bar:                    # a body force and a traction
    domain: {x: [0, 2]}
    fields: [u]
    constants: {E: 7e10, A: 1e-4}
    energy: E*A*u_x^2/2 - 1000*x*u
    boundary_energy:
      - -500*u(2)
    conditions:
      - u(0) = 0
    exact: (2500*x - 1000*x^3/6)/(E*A)
  membrane:                      # an energy with soft conditions
    domain: {x: [0, 1], y: [0, 1]}
    fields: [u]
    energy: (u_x^2 + u_y^2)/2 - 2*pi^2*sin(pi*x)*sin(pi*y)*u
    conditions:
      - u(0, y) = u(1, y) = 0
      - u(x, 0) = u(x, 1) = 0
    exact: sin(pi*x)*sin(pi*y)
  soliton:                       # Korteweg and de Vries
    domain: {x: [-10, 10], t: [0, 2]}
    fields: [u]
    definitions:
      s: 2*sech(x - 4*t + 4)^2
    equations:
      - u_t + 6*u*u_x + u_xxx = 0
    conditions:
      - u(x, 0) = s
      - u(-10, t) = s
      - u(10, t) = s
      - u_x(10, t) = s_x
    exact: s

studies:
  textbook:
    problem: [predators, epidemic, van-der-pol, cantilever, boundary-layer, fin, capacitor, blasius,
              lane-emden, two-layers, pulled-bar, membrane, soliton]
