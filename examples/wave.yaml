# A string with two modes, released from rest.
problems:
  wave:
    domain: {x: [0, 1], t: [0, 1]}
    fields: [u]
    equations:
      - u_tt = 4*u_xx
    conditions:
      - u(x, 0) = sin(pi*x) + sin(4*pi*x)/2
      - u_t(x, 0) = 0
      - u(0, t) = 0
      - u(1, t) = 0
    exact:
      u: sin(pi*x)*cos(2*pi*t) + sin(4*pi*x)*cos(8*pi*t)/2

studies:
  wave: {problem: wave, tolerance: 1e-2}
