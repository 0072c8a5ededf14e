# Rowan, "On the Possibility of Small Networks for Physics-Informed Learning". docs/papers.md says which
# settings are the paper's and which are ours.
optimizers:
  fracture-adam: {method: adam, steps: 3500, lr: 1e-3}
  burgers-adam: {method: adam, steps: 15000, lr: 1.5e-3}
  cube-adam: {method: adam, steps: 1000, lr: 1e-3}
  regression-adam: {method: adam, steps: 50000, lr: 5e-3}

studies:
  fracture:
    <<: &protocol {depth: 2, output_bias: false, scale: false, init: pytorch, seeds: 5}
    problem: fracture
    width: [2, 3, 5, 10, 20, 40, 60, 86]
    optimizer: fracture-adam
    points: 250
    metric: rel_l2
    tolerance: 0.15
    against_largest: true
    literature: 7850
  burgers:
    <<: *protocol
    problem: burgers
    width: [2, 3, 5, 10, 20, 40, 60, 90]
    optimizer: burgers-adam
    points: 2500
    metric: rel_l1
    tolerance: 0.05
    against_largest: true
    literature: 8576
  neohookean:
    <<: *protocol
    problem: neohookean
    width: [2, 3, 5, 10, 20, 40, 60, 88]
    optimizer: cube-adam
    points: 729
    metric: curve_error
    tolerance: 0.01
    against_largest: true
    literature: 8480
  regression:
    <<: *protocol
    problem: regression
    width: [5, 10, 20, 40, 80]
    optimizer: regression-adam
    points: 1000
    sampler: grid
    metric: rel_l2
    tolerance: 0.05

# A claim is reproduced when all of its criteria hold, and partly when some do. `trend` is the rank
# correlation of the medians with the width.
claims:
  - claim: "Fracture: the bar breaks near U = 0.6"
    measure:
      before: {study: fracture, table: quantities, column: value, where: {quantity: fracture_energy, width: 86, load: 0.55}}
      after: {study: fracture, table: quantities, column: value, where: {quantity: fracture_energy, width: 86, load: 0.65}}
    criteria: [before < 0.01 and after > 0.04]
  - claim: "Fracture: 50 parameters (157 times fewer) follow the loading curves, and 14 do not"
    measure:
      at_2: {study: fracture, table: runs, column: curve_error, where: {width: 2}}
      at_5: {study: fracture, table: runs, column: curve_error, where: {width: 5}}
      at_86: {study: fracture, table: runs, column: curve_error, where: {width: 86}}
    criteria: [at_5 <= at_86 + 0.1, at_2 > at_86 + 0.1]
  - claim: "Burgers: from 150 parameters (57 times fewer) on, all networks do about equally well"
    measure:
      at_5: {study: burgers, table: runs, column: rel_l1, where: {width: 5}}
      at_10: {study: burgers, table: runs, column: rel_l1, where: {width: 10}}
      larger: {study: burgers, table: runs, column: rel_l1, where: {width: [20, 40, 60, 90]}}
    criteria: [at_10 <= 2*larger, at_5 > 2*larger]
  - claim: "Burgers: the same, against the largest network"
    measure:
      at_10: {study: burgers, table: runs, column: rel_l1_largest, where: {width: 10}}
      larger: {study: burgers, table: runs, column: rel_l1_largest, where: {width: [20, 40, 60]}}
    criteria: [at_10 <= 2*larger]
  - claim: "Cube: 20 parameters (424 times fewer) reproduce the energy and stress curves, as all sizes do"
    measure:
      at_2: {study: neohookean, table: runs, column: curve_error, where: {width: 2}}
      worst: {study: neohookean, table: runs, column: curve_error, take: max}
    criteria: [at_2 < 0.01, worst < 0.02]
  - claim: "Cube: the solution is the uniform stretch, of energy 0.866909 at U = 1"
    measure:
      energy: {study: neohookean, table: quantities, column: value, where: {quantity: energy, width: 88, load: 1}}
    criteria: [abs(energy/0.866909 - 1) < 0.003]
  - claim: "Regression: the loss falls, and the time grows, with size"
    measure:
      loss: {study: regression, table: quantities, column: value, take: trend}
      time: {study: regression, table: runs, column: train_seconds, take: trend}
    criteria: [loss <= -0.9, time >= 0.9]
