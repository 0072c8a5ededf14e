# Rowan, "On the Possibility of Small Networks for Physics-Informed Learning". The printed ansatz
# multiplies u0 by (1 - x^2) too, and so misses its initial condition.
domain: {x: [-1, 1], t: [0, 2]}
fields: [u]
constants: {nu: 0.01, T: 2}
definitions:
  u0: -sin(pi*x)
equations:
  - u_t + u*u_x = nu*u_xx
conditions:
  - u(x, 0) = u0
  - u(-1, t) = 0
  - u(1, t) = 0
ansatz:
  u: (1 - x^2)*t*N1 + u0*(1 - t/T)
reference: {solver: cole_hopf}
