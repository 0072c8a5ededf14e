# What extends the reach outside the training domain? docs/questions.md answers.
problems:
  waves:                         # Poisson's equation of Bonfanti et al., stretched to the others' interval
    domain: {t: [0, 6]}
    fields: [u]
    definitions: {x: pi*(t - 3)/3}
    equations: -u''*(3/pi)^2 = 2*sin(2*x) + 4*sin(4*x) + 6*sin(6*x) + 8*sin(8*x) + 10*sin(10*x)
    conditions: u(0) = u(6) = 0
    exact: sin(2*x)/2 + sin(4*x)/4 + sin(6*x)/6 + sin(8*x)/8 + sin(10*x)/10
  airy:                          # a frequency that rises
    domain: {t: [0, 6]}
    fields: [u]
    equations: u'' + 10*t*u = 0
    conditions: ["u(0) = 1", "u'(0) = 0"]
  growth:                        # no oscillation
    domain: {t: [0, 6]}
    fields: [u]
    equations: u' = 2*u*log(1/u)
    conditions: u(0) = 0.001
    exact: 0.001^exp(-2*t)
optimizers:
  brief: {method: lm, steps: 12}
studies:
  # Each varies one thing. They share the networks of tanh under auto with no features.
  training:
    <<: &first-third {problem: [waves, pendulum, airy, growth], train_on: {t: [0, 2]}, width: 16, seeds: 20, fit_effort: 0}
    features: none
    optimizer: [adam, brief, auto]
  activation: {<<: *first-third, features: none, activation: [tanh, sin, silu]}
  features: {<<: *first-third, features: [none, fourier]}
