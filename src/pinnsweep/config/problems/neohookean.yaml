# Rowan's Neo-Hookean cube, clamped at its base and pulled at its top.
domain: {X1: [0, 1], X2: [0, 1], X3: [0, 1]}
fields: [u1, u2, u3]
constants: {l1: 1, l2: 0.25}
load:
  U: {from: 0.1, to: 1, steps: 10}
definitions:
  F: eye(3) + [[u1_X1, u1_X2, u1_X3], [u2_X1, u2_X2, u2_X3], [u3_X1, u3_X2, u3_X3]]
  J: det(F)
  Psi: l1/2 * (trace(transpose(F)*F) - 3) - l1*log(J) + l2/2 * log(J)^2
  P: l1*F + (l2*log(J) - l1) * transpose(inverse(F))
energy: Psi
conditions:
  - u1(X1, X2, 0) = 0
  - u2(X1, X2, 0) = 0
  - u3(X1, X2, 0) = 0
  - u3(X1, X2, 1) = U
ansatz:
  u1: X3*N1
  u2: X3*N2
  u3: sin(pi*X3)*N3 + U*X3
quantities:
  energy: Psi
  stress: P[2, 2]
reference: {solver: ritz}
# The paper's closed form, F = diag(1, 1, 1 + U). It is not the minimiser: the cube narrows.
published:
  energy: l1/2 * ((1 + U)^2 - 1) - l1*log(1 + U) + l2/2 * log(1 + U)^2
  stress: l1*(1 + U - 1/(1 + U)) + l2*log(1 + U)/(1 + U)
