# Bonfanti, Santana, Ellero et al., "On the generalization of PINNs outside the training domain and the
# hyperparameters influencing it". docs/papers.md says which settings are the paper's and which are ours.
problems:
  # The built-in oscillator, divided by its stiffness. Undivided, the plain loss all but ignores the
  # initial state, and networks fall to zero.
  spring:
    domain: {t: [0, 1]}
    fields: [u]
    constants: {omega: sqrt(396)}
    equations:
      - (u_tt + 4*u_t + 400*u) / 400 = 0
    conditions:
      - u(0) = 1
      - u_t(0) / 20 = 0
    exact:
      u: exp(-2*t) * (cos(omega*t) + 2/omega * sin(omega*t))

optimizers:
  paper:
    - {method: adam, steps: 10000, lr: 1e-3}
    - {method: lbfgs, steps: 10000, tolerance: 1e-8, memory: 20}
  long-adam:
    - {method: adam, steps: 1000000, lr: 1e-3}
  paper-lm:
    - {method: lm, steps: 1000}

studies:
  fit:
    <<: &protocol
      optimizer: paper
      points: 100
      sampler: lhs
      scale: false
      init: glorot
      metric: rel_l2
      epsilons: [1e-2, 1e-3, 1e-4, 1e-5]
      seeds: 100
    problem: poisson
    width: 50
    depth: 2
    derivatives: 4
  thirds:
    <<: *protocol
    problem: poisson
    width: 50
    depth: 2
    train_on: [{x: [-pi, -pi/3]}, {x: [-pi/3, pi/3]}, {x: [pi/3, pi]}]

  poisson-width:
    <<: [&width {width: [10, 20, 50, 100, 200, 400, 600], depth: 1},
         &poisson {problem: poisson, train_on: {x: [-pi, -pi/3]}}, *protocol]
  poisson-depth:
    <<: [&depth {width: 50, depth: [1, 4, 10, 20]}, *poisson, *protocol]
  poisson-points:
    <<: [&points {width: 20, depth: 1, points: [18, 25, 36, 50, 100, 200], derivatives: 2}, *poisson, *protocol]
  poisson-activation:
    <<: [&activation {width: 20, depth: 1, activation: [tanh, sin, relu, silu],
                      optimizer: [long-adam, paper-lm], seeds: 20}, *poisson, *protocol]
  poisson-domain:
    <<: &domain
      width: 20
      depth: 1
      optimizer: paper
      sampler: lhs
      scale: false
      init: glorot
      metric: rel_l2
      epsilons: [1e-2, 1e-3, 1e-4, 1e-5]
      derivatives: 2
    problem: poisson
    train_on:
      - {x: [-pi, -pi/3]}
      - {x: [-pi/3 - pi/3, -pi/3]}
      - {x: [-pi/3 - pi/6, -pi/3]}
      - {x: [-pi/3 - pi/12, -pi/3]}
      - {x: [-pi/3 - pi/24, -pi/3]}
    density: 47.75            # 100 points on the largest
    sides: {x: upper}
    seeds: 100

  oscillator-width:
    <<: [*width, &oscillator {problem: spring, train_on: {t: [0, 1/3]}, seeds: 20}, *protocol]
  oscillator-depth:
    <<: [*depth, *oscillator, *protocol]
  oscillator-points:
    <<: [*points, *oscillator, *protocol]
  oscillator-activation:
    <<: [*activation, *oscillator, *protocol]
  oscillator-domain:
    <<: *domain
    problem: spring
    train_on: [{t: [0, 1/3]}, {t: [1/6, 1/3]}, {t: [1/4, 1/3]}, {t: [7/24, 1/3]}, {t: [15/48, 1/3]}]
    density: 300
    sides: {t: upper}
    seeds: 20

  pendulum-width:
    <<: [*width, &pendulum {problem: pendulum, train_on: {t: [0, 2]}, seeds: 20}, *protocol]
  pendulum-depth:
    <<: [*depth, *pendulum, *protocol]
  pendulum-points:
    <<: [*points, *pendulum, *protocol]
  pendulum-activation:
    <<: [*activation, *pendulum, *protocol]
  pendulum-domain:
    <<: *domain
    problem: pendulum
    train_on: [{t: [0, 2]}, {t: [1, 2]}, {t: [1.5, 2]}, {t: [1.75, 2]}, {t: [1.875, 2]}]
    density: 50
    sides: {t: upper}
    seeds: 20

# A claim is reproduced when all of its criteria hold, and partly when some do. Where the paper names
# no threshold, epsilon is 1e-3. `trend` is the rank correlation of the medians with an axis.
claims:
  - claim: "Fit: derivatives up to the fourth match"
    measure:
      u: {study: fit, table: runs, column: rel_l2}
      first: {study: fit, table: runs, column: rel_l2_u_x}
      second: {study: fit, table: runs, column: rel_l2_u_xx}
      third: {study: fit, table: runs, column: rel_l2_u_xxx}
      fourth: {study: fit, table: runs, column: rel_l2_u_xxxx}
    criteria: [u < 0.05, first < 0.05, second < 0.05, third < 0.05, fourth < 0.05]
  - claim: "Thirds: accurate inside and just outside; mean and spread part further out"
    measure:
      inside: {study: thirds, table: runs, column: rel_l2}
      distance: {study: thirds, table: reach, column: distance, where: {epsilon: 1e-2}}
      outside: {study: thirds, table: runs, column: test_rel_l2}
      spread: {study: thirds, table: runs, column: test_rel_l2, take: std}
    criteria: [inside < 1e-2, distance > 0.05, outside > 0.5, spread > 0.1]
  - claim: "Width: G_l is always 0 at width 10"
    measure:
      level: {study: poisson-width, table: generalization, column: level, where: {width: 10}, take: max}
    criteria: [level <= 0]
  - claim: "Width: G_l rises to width 50 and is level from there"
    measure:
      at_10: {study: poisson-width, table: generalization, column: level, where: {width: 10, epsilon: 1e-3}}
      at_50: {study: poisson-width, table: generalization, column: level, where: {width: 50, epsilon: 1e-3}}
      most: {study: poisson-width, table: generalization, column: level, take: max,
             where: &wider {width: [100, 200, 400, 600], epsilon: 1e-3}}
      least: {study: poisson-width, table: generalization, column: level, take: min, where: *wider}
    criteria: [at_50 > at_10, most <= 1.5*at_50 and least >= at_50/1.5 and at_50 > 0]
  - claim: "Width: 10-100 and 200-600 form two blocks"
    measure:
      between: {study: poisson-width, table: tests, column: p_adjusted, take: max,
                where: {outcome: reach, epsilon: 1e-3, first: [10, 20, 50, 100], second: [200, 400, 600]}}
      narrow: {study: poisson-width, table: tests, column: p_adjusted,
               where: {outcome: reach, epsilon: 1e-3, second: [20, 50, 100]}}
      wide: {study: poisson-width, table: tests, column: p_adjusted,
             where: {outcome: reach, epsilon: 1e-3, first: [200, 400]}}
    criteria: [between < 0.01, narrow >= 0.01, wide >= 0.01]
  - claim: "Width: wide networks overshoot outside"
    measure:
      narrow: {study: poisson-width, table: runs, column: test_max_error, where: {width: [10, 20, 50]}}
      wide: {study: poisson-width, table: runs, column: test_max_error, where: {width: [200, 400, 600]}}
    criteria: [wide > 2*narrow]
  - claim: "Depth: G_l falls with depth, to about 0 at 20"
    measure:
      trend: {study: poisson-depth, table: generalization, column: level, where: {epsilon: 1e-3}, take: trend, along: depth}
      at_20: {study: poisson-depth, table: generalization, column: level, where: {depth: 20, epsilon: 1e-3}}
    criteria: [trend <= -0.7, at_20 < 0.01]
  - claim: "Depth: deep networks flatten outside"
    measure:
      shallow: {study: poisson-depth, table: runs, column: test_variation, where: {depth: 1}}
      deep: {study: poisson-depth, table: runs, column: test_variation, where: {depth: [10, 20]}}
    criteria: [deep < shallow/2]
  - claim: "Points: 18 fail and 36 suffice"
    measure:
      at_18: {study: poisson-points, table: generalization, column: level, where: {points: 18, epsilon: 1e-3}}
      at_36: {study: poisson-points, table: generalization, column: level, where: {points: 36, epsilon: 1e-3}}
      at_200: {study: poisson-points, table: generalization, column: level, where: {points: 200, epsilon: 1e-3}}
    criteria: [at_18 <= 0, at_36 > 0 and at_36 >= at_200/2]
  - claim: "Points: no significant effect"
    measure:
      p: {study: poisson-points, table: tests, column: p_value, where: {outcome: reach, epsilon: 1e-3, test: kruskal}}
      p_from_36: {study: poisson-points, table: tests, column: p_adjusted, take: min,
                  where: {outcome: reach, epsilon: 1e-3, first: [36, 50, 100]}}
    criteria: [p >= 0.01, p_from_36 >= 0.01]
  - claim: "Domain: G_l, relative to the domain, grows as the domain shrinks, up to the domain's own length"
    measure:
      trend: {study: poisson-domain, table: generalization, column: relative_level, where: {epsilon: 1e-3},
              take: trend, along: train_size}
      most: {study: poisson-domain, table: generalization, column: relative_level, take: max}
    criteria: [trend <= -0.7, most >= 0.8]
  - claim: "Domain: G_l grows as the domain shrinks, in absolute length too"
    measure:
      trend: {study: poisson-domain, table: generalization, column: level, where: {epsilon: 1e-3},
              take: trend, along: train_size}
    criteria: [trend <= -0.7]
  - claim: "Width, depth and domain size each have a significant effect"
    measure:
      width: {study: poisson-width, table: tests, column: p_value, where: &kruskal {outcome: reach, epsilon: 1e-3, test: kruskal}}
      depth: {study: poisson-depth, table: tests, column: p_value, where: *kruskal}
      domain: {study: poisson-domain, table: tests, column: p_value, where: *kruskal}
    criteria: [width < 0.01, depth < 0.01, domain < 0.01]
  - claim: "Activation: ReLU fails, yet has the best test L2"
    measure:
      level: {study: poisson-activation, table: generalization, column: level, where: {activation: relu, epsilon: 1e-3}, take: max}
      error: {study: poisson-activation, table: runs, column: rel_l2, where: {activation: relu}}
      relu: {study: poisson-activation, table: runs, column: test_rel_l2, where: {activation: relu}}
      tanh: {study: poisson-activation, table: runs, column: test_rel_l2, where: {activation: tanh}}
      sin: {study: poisson-activation, table: runs, column: test_rel_l2, where: {activation: sin}}
      silu: {study: poisson-activation, table: runs, column: test_rel_l2, where: {activation: silu}}
    criteria: [level < 0.01 and error > 0.5, relu < tanh and relu < sin and relu < silu]
  - claim: "Optimizer: Levenberg-Marquardt is better than Adam, and best with sin"
    measure:
      adam: {study: poisson-activation, table: generalization, column: level, take: mean,
             where: {optimizer: long-adam, activation: [tanh, sin, silu], epsilon: 1e-3}}
      lm: {study: poisson-activation, table: generalization, column: level, take: mean,
           where: {optimizer: paper-lm, activation: [tanh, sin, silu], epsilon: 1e-3}}
      lm_sin: {study: poisson-activation, table: generalization, column: level,
               where: {optimizer: paper-lm, activation: sin, epsilon: 1e-3}}
      lm_other: {study: poisson-activation, table: generalization, column: level, take: max,
                 where: {optimizer: paper-lm, activation: [tanh, silu], epsilon: 1e-3}}
    criteria: [lm > adam, lm_sin > lm_other]
  - claim: "Oscillator: G_l falls with depth, and relative G_l grows as the domain shrinks"
    measure:
      depth: {study: oscillator-depth, table: generalization, column: level, where: {epsilon: 1e-3}, take: trend, along: depth}
      domain: {study: oscillator-domain, table: generalization, column: relative_level, where: {epsilon: 1e-3},
               take: trend, along: train_size}
    criteria: [depth <= -0.7, domain <= -0.7]
  - claim: "Pendulum: G_l falls with depth, and relative G_l grows as the domain shrinks"
    measure:
      depth: {study: pendulum-depth, table: generalization, column: level, where: {epsilon: 1e-3}, take: trend, along: depth}
      domain: {study: pendulum-domain, table: generalization, column: relative_level, where: {epsilon: 1e-3},
               take: trend, along: train_size}
    criteria: [depth <= -0.7, domain <= -0.7]
