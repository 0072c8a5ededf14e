# Problems on which a small loss is apt to hide a large error. None needs a setting of its own.
problems:
  flame:                         # creeps, then ignites
    domain: {t: [0, 200]}
    fields: [u]
    equations: u' = u^2 - u^3
    conditions: u(0) = 0.01
  kinetics:                      # Robertson's: stiff, and B is 30,000 times smaller than A
    domain: {t: [0, 40]}
    fields: [A, B, C]
    equations:
      - A' = -0.04*A + 1e4*B*C
      - B' = 0.04*A - 1e4*B*C - 3e7*B^2
      - C' = 3e7*B^2
    conditions: ["A(0) = 1", "B(0) = 0", "C(0) = 0"]
  forced-oscillator:             # hops between two wells
    domain: {t: [0, 50]}
    fields: [y]
    equations: y'' + 0.2*(y^2 - 1)*y' - y + y^3 = 0.53*cos(t)
    conditions: ["y(0) = 0.1", "y'(0) = -0.2"]
  outbreak:                      # grows from an unstable state
    domain: {t: [0, 160]}
    fields: [S, I, R]
    constants: {N: 1e6, beta: 0.3, gamma: 0.1}
    equations: ["S' = -beta*S*I/N", "I' = beta*S*I/N - gamma*I", "R' = gamma*I"]
    conditions: ["S(0) = N - 1000", "I(0) = 1000", "R(0) = 0"]
  quench:                        # the wall's value and the initial one disagree
    domain: {x: [0, 1], t: [0, 1]}
    fields: [u]
    equations: u_t = 0.0486*u_xx
    conditions: ["u(x, 0) = 1", "u(0, t) = 0", "u_x(1, t) = 0"]

studies:
  plain:
    problem: [flame, kinetics, forced-oscillator, outbreak, quench]
    seeds: 10
  in-windows:                    # a chain of small networks in place of one large one
    problem: [flame, forced-oscillator]
    width: [4, 8]
    windows: [8, auto]
