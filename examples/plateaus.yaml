# Where Rowan's errors level off, is the limit the network's size or its training? docs/questions.md answers.
# The networks, points and first weights are those of small-networks.yaml, under its Adam and under the default optimizer.
optimizers:
  fracture-adam: {method: adam, steps: 3500, lr: 1e-3}
  burgers-adam: {method: adam, steps: 15000, lr: 1.5e-3}
  cube-adam: {method: adam, steps: 1000, lr: 1e-3}

studies:
  fracture:
    <<: &protocol {depth: 2, width: [2, 3, 5, 10, 20], output_bias: false, scale: false, init: pytorch, seeds: 5}
    problem: fracture
    optimizer: [fracture-adam, auto]
    points: 250
    metric: curve_error
    tolerance: 0.05
  burgers:
    <<: *protocol
    problem: burgers
    optimizer: [burgers-adam, auto]
    points: 2500
    metric: rel_l1
    tolerance: 1e-3
  neohookean:
    <<: *protocol
    problem: neohookean
    optimizer: [cube-adam, auto]
    points: 729
    metric: curve_error
    tolerance: 1e-4

claims:
  - claim: "Burgers' plateau is Adam's, not the network's"
    measure:
      adam: {study: burgers, table: runs, column: rel_l1, where: {optimizer: burgers-adam, width: [10, 20]}}
      auto: {study: burgers, table: runs, column: rel_l1, where: {optimizer: auto, width: [10, 20]}}
    criteria: [auto < adam/3]
  - claim: "Fracture's plateau is Adam's"
    measure:
      adam: {study: fracture, table: runs, column: curve_error, where: {optimizer: fracture-adam, width: [10, 20]}}
      auto: {study: fracture, table: runs, column: curve_error, where: {optimizer: auto, width: [10, 20]}}
    criteria: [auto < adam/3]
  - claim: "The cube's plateau is Adam's"
    measure:
      adam: {study: neohookean, table: runs, column: curve_error, where: {optimizer: cube-adam, width: [10, 20]}}
      auto: {study: neohookean, table: runs, column: curve_error, where: {optimizer: auto, width: [10, 20]}}
    criteria: [auto < adam/3]
