# Rowan's phase-field bar. The damage is a square: as printed, nothing keeps it from turning negative.
domain: {x: [0, 1]}
fields: [u, alpha]
constants: {ell: 0.05}
load:
  U: {from: 0.05, to: 1, steps: 20}
definitions:
  elastic: (1 - alpha)^2 * u_x^2 / 2
  dissipated: 3/8 * (alpha + ell^2 * alpha_x^2)
energy: elastic + dissipated
conditions:
  - u(0) = 0
  - u(1) = U
  - alpha(0) = 0
  - alpha(1) = 0
ansatz:
  u: x*(1 - x)*N1 + U*x
  alpha: x*(1 - x)*N2^2
quantities:
  elastic_energy: elastic
  fracture_energy: dissipated
reference: {solver: cracked_bar}
