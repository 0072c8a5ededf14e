# Do Fourier features remove Rowan's counterexample, the target that needs a large network? docs/questions.md answers.
problems:
  # The features find the wave of Rowan's target in its formula. This one's frequency drifts, so they cannot.
  chirp:
    domain: {x: [0, 1]}
    fields: [u]
    definitions: {target: sin(10*pi*(x + x^2))^5}
    equations: u = target
    exact: target
studies:
  features:
    problem: [regression, chirp]
    width: [2, 3, 5, 10, 15, 20]
    features: [none, fourier]
    optimizer: [adam, auto]
    seeds: 10
    tolerance: 1e-2
    fit_effort: 0
