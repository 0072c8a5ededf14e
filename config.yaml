# A short tour: both questions, on all seven built-in problems. docs/config.md lists every key, and
# examples/ has the papers' full protocols and more equations.
studies:
  # How small can the network be?
  poisson-size:
    problem: poisson
    width: [2, 4, 8, 16, 24]
    optimizer: [adam, auto]
    seeds: 10
  burgers-size:
    problem: burgers
    width: [3, 5, 10, 20]
    optimizer: [adam, auto]
    metric: rel_l1
    literature: 8576
  regression-size:
    problem: regression
    width: [5, 10, 20, 30]
    optimizer: [adam, auto]
    seeds: 10
    tolerance: 1e-2
  fracture-size:
    problem: fracture
    width: [2, 3, 5, 10, 20]
    seeds: 10
    tolerance: 0.1
    literature: 7850
  neohookean-size:
    problem: neohookean
    width: [2, 4, 8]
    points: 1000
    metric: curve_error
    literature: 8480
  oscillator-size:
    problem: oscillator
    width: auto
    seeds: 20
    tolerance: 1e-4

  # How far outside its training domain can it be trusted?
  poisson-reach:
    problem: poisson
    train_on: {x: [-pi, -pi/3]}
    depth: 1
    width: [10, 20, 50]
    seeds: 20
    epsilons: [1e-2, 1e-3, 1e-4]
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
    seeds: 10
    tolerance: 1e-2
    epsilons: [1e-1, 1e-2]
