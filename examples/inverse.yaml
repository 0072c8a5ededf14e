# Measurements, unknown constants, tables, integrals and eigenproblems. docs/inverse.md explains them.
problems:
  outbreak:                      # two rates, from fourteen counts
    domain: {t: [0, 14]}
    fields: [S, I]
    unknowns: {beta: 1, gamma: {start: 0.5, min: 0}}
    equations:
      - S' = -beta*S*I/763
      - I' = beta*S*I/763 - gamma*I
    conditions: ["S(0) = 762", "I(0) = 1"]
    data:
      - {file: influenza.csv, columns: {t: day, I: in_bed}}
  quantum-oscillator:            # the start selects the mode: try 1.3 and 2.8
    domain: {x: [-8, 8]}
    fields: [u]
    unknowns: {E: 0.3}
    equations: -u''/2 + x^2*u/2 = E*u
    conditions: ["u(-8) = u(8) = 0", "integral(u^2) = 1"]
  drum:
    domain: {x: [-1, 1], y: [-1, 1]}
    shapes: {rim: {centre: {x: 0, y: 0}, radius: 1}}
    region: rim
    fields: [u]
    unknowns: {lambda: 5}
    equations: -u_xx - u_yy = lambda*u
    conditions: ["u = 0 on rim", "integral(u^2) = 1"]
  circuit:                       # the charge is the current's integral so far
    domain: {t: [0, 5]}
    fields: [i]
    equations: i' + 2*i + 5*integral(i, t, 0, t) = 1
    conditions: i(0) = 0
    exact: exp(-t)*sin(2*t)/2
  channel:                       # a tabulated source, carried against ever less diffusion
    domain: {x: [0, 1]}
    fields: [c]
    constants: {D: 0.1}
    tables:
      source: {values: {x: [0, 0.3, 0.6, 0.8, 1], source: [1, 2, 0, 1, 1]}}
    equations: c' = D*c'' + source(x)
    conditions: c(0) = c(1) = 0
studies:
  influenza: {problem: outbreak, width: [3, 4, 6, 8]}
  modes: {problem: [quantum-oscillator, drum], width: [2, 4, 8]}
  circuit: {problem: circuit, width: [2, 4, 8]}
  channel: {problem: channel, constants: {D: [0.1, 0.01, 0.001]}, width: auto, tolerance: 1e-5}
