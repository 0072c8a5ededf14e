# The damped oscillator of Bonfanti et al. The initial state and the interval are ours.
domain: {t: [0, 1]}
fields: [u]
constants: {omega: sqrt(396)}
equations:
  - u_tt + 4*u_t + 400*u = 0
conditions:
  - u(0) = 1
  - u_t(0) = 0
exact:
  u: exp(-2*t) * (cos(omega*t) + 2/omega * sin(omega*t))
