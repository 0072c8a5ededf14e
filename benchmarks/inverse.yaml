# Inverse problems beside those of examples/inverse.yaml. inverse.py writes their data.
viscosity:
  domain: {x: [-1, 1], t: [0, 0.99]}
  fields: [u]
  unknowns: {a: 0.5, nu: {start: 0.01, min: 0}}
  equations: u_t + a*u*u_x = nu*u_xx
conductivity:
  domain: {x: [-1, 1], y: [-1, 1], t: [0, 1]}
  fields: {u: [x, y, t], a: [x, y]}
  definitions:
    S: sin(pi*x)*sin(pi*y)
    f: exp(-t)*(-S - diff((2 + S)*S_x, x) - diff((2 + S)*S_y, y))
  equations: u_t - diff(a*u_x, x) - diff(a*u_y, y) = f
  conditions: a = 2 on boundary
lorenz:
  domain: {t: [0, 3]}
  fields: [x, y, z]
  unknowns: {sigma: 1, rho: 1, beta: 1}
  equations: ["x' = sigma*(y - x)", "y' = x*(rho - z) - y", "z' = x*y - beta*z"]
  conditions: ["x(0) = -8", "y(0) = 7", "z(0) = 27"]
spring:
  domain: {t: [0, 1]}
  fields: [u]
  unknowns: {c: 1, k: 1}
  equations: u'' + c*u' + k*u = 0
  conditions: ["u(0) = 1", "u'(0) = 0"]
decay:
  domain: {t: [0, 2]}
  fields: [y]
  unknowns: {k: 1}
  equations: y' = -k*y
