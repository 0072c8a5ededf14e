# Rowan's counterexample: a target that small networks cannot fit.
domain: {x: [0, 1]}
fields: [u]
definitions:
  target: sin(20*pi*x)^5
equations:
  - u = target
exact:
  u: target
quantities:
  misfit: (u - target)^2 / 2
