# pinnsweep's side of races.py, as a user would write it: no ansatz, no solution, and default settings.
problems:
  poisson:
    domain: {x: [-pi, -pi/3]}
    fields: [u]
    equations: -u_xx = 2*sin(2*x) + 4*sin(4*x) + 6*sin(6*x) + 8*sin(8*x) + 10*sin(10*x)
    conditions: ["u(-pi) = 0", "u(-pi/3) = -11*sqrt(3)/80"]
  pendulum:
    domain: {t: [0, 6]}
    fields: [u]
    equations: u_tt + sin(u) = 0
    conditions: ["u(0) = 2", "u_t(0) = 0"]
  helmholtz:
    domain: {x: [0, 1], y: [0, 1]}
    fields: [u]
    equations: u_xx + u_yy + u = (1 - 5*pi^2)*sin(pi*x)*sin(2*pi*y)
    conditions: ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u(x, 1) = 0"]
  heat:
    domain: {x: [0, 1], t: [0, 1]}
    fields: [u]
    equations: u_t = u_xx/10
    conditions: ["u(x, 0) = sin(pi*x) + sin(3*pi*x)/2", "u(0, t) = 0", "u(1, t) = 0"]
  burgers:
    domain: {x: [-1, 1], t: [0, 1]}
    fields: [u]
    constants: {nu: 0.01/pi}
    equations: u_t + u*u_x = nu*u_xx
    conditions: ["u(x, 0) = -sin(pi*x)", "u(-1, t) = 0", "u(1, t) = 0"]
studies:
  poisson: {problem: poisson, depth: 1, width: 20}
  pendulum: {problem: pendulum, depth: 2, width: 10}
  helmholtz: {problem: helmholtz, depth: 2, width: 16}
  heat: {problem: heat, depth: 2, width: 16}
  burgers: {problem: burgers, depth: 3, width: 20}
