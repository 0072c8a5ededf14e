# Beside the built-in problems. The last five played no part in tuning the kernel.
problems:
  plate:
    domain: {x: [0, 1], y: [0, 1]}
    fields: [w]
    equations: w_xxxx + 2*w_xxyy + w_yyyy = 1
    conditions: w(0, y) = 0
  helmholtz:
    domain: {x: [0, 1], y: [0, 1]}
    fields: [u]
    equations: u_xx + u_yy + 9*u = x*y
    conditions: u(0, y) = 0
  kdv:
    domain: {x: [0, 1], t: [0, 1]}
    fields: [u]
    equations: u_t + 6*u*u_x + u_xxx = 0
    conditions: u(0, t) = 0
  beam:
    domain: {x: [0, 1]}
    fields: [u]
    equations: u_xxxx + u = x
    conditions: u(0) = 0
  flow:
    domain: {x: [0, 1], y: [0, 1]}
    fields: [u, v, p]
    equations:
      - u*u_x + v*u_y + p_x = (u_xx + u_yy)/40
      - u*v_x + v*v_y + p_y = (v_xx + v_yy)/40
      - u_x + v_y = 0
    conditions: u(0, y) = 0
  lorenz:
    domain: {t: [0, 1]}
    fields: [a, b, c]
    equations: [a' = 10*(b - a), b' = a*(28 - c) - b, c' = a*b - 8/3*c]
    conditions: a(0) = 0
studies:
  built-in: {problem: [poisson, burgers, fracture, neohookean]}
