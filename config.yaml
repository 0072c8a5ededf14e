# A short tour. docs/config.md lists every key, and examples/ has more equations and the papers' full protocols.
problems:
  pipe:                          # a shape: heat flows from a hot core that lies off centre
    domain: {x: [-1, 1], y: [-1, 1]}
    shapes:
      wall: {centre: {x: 0, y: 0}, radius: 1}
      core: {centre: {x: 0.4, y: 0}, radius: 0.4}
    region: wall - core
    fields: [T]
    equations: T_xx + T_yy = 0
    conditions: ["T = 400 on core", "dn(T) + 3*(T - 300) = 0 on wall"]
    quantities:
      heat_lost: -dn(T) on wall
  outbreak:                      # an inverse problem: two rates, from fourteen counts
    domain: {t: [0, 14]}
    fields: [S, I]
    unknowns: {beta: 1, gamma: {start: 0.5, min: 0}}
    equations:
      - S' = -beta*S*I/763
      - I' = beta*S*I/763 - gamma*I
    conditions: ["S(0) = 762", "I(0) = 1"]
    data:
      - {file: examples/influenza.csv, columns: {t: day, I: in_bed}}

studies:
  # How small can the network be? The first three problems are built in.
  burgers-size:
    problem: burgers
    width: [3, 5, 10, 20]
    optimizer: [adam, auto]
    literature: 8576
  oscillator-size:
    problem: oscillator
    width: auto
    seeds: 10
    tolerance: 1e-4
  fracture-size:
    problem: fracture
    width: [2, 3, 5, 10]
    tolerance: 0.1
    literature: 7850
  pipe-size:
    problem: pipe
    width: [2, 4, 8]
  outbreak-rates:
    problem: outbreak
    width: [3, 4, 6, 8]

  # How far outside its training domain can it be trusted?
  pendulum-reach:
    problem: pendulum
    train_on: {t: [0, 3]}
    width: 12
    activation: [tanh, sin, silu]
    seeds: 20
  burgers-reach:
    problem: burgers
    train_on: {t: [0, 1]}
    width: 16
    tolerance: 1e-2
    epsilons: [1e-1, 1e-2]
