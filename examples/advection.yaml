# Fast periodic transport. These widths are too small, and the verdict says so.
problems:
  advection:
    domain: {x: [0, 2*pi], t: [0, 1]}
    fields: [u]
    equations:
      - u_t + 50*u_x = 0
    conditions:
      - u(x, 0) = sin(x)
      - u(0, t) = u(2*pi, t)
    exact:
      u: sin(x - 50*t)

studies:
  advection: {problem: advection, width: [2, 4]}
