# The forward problems that the field judges PINNs by, beside those of published.yaml.
problems:
  advection:
    domain: {x: [0, 2*pi], t: [0, 1]}
    fields: [u]
    equations: ["u_t + 80*u_x = 0"]
    conditions: ["u(x, 0) = sin(x)", "u(0, t) = u(2*pi, t)"]
    exact: sin(x - 80*t)
  wave:
    domain: {x: [0, 1], t: [0, 1]}
    fields: [u]
    equations: ["u_tt = 4*u_xx"]
    conditions: ["u(x, 0) = sin(pi*x) + sin(4*pi*x)/2", "u_t(x, 0) = 0", "u(0, t) = u(1, t) = 0"]
    exact: sin(pi*x)*cos(2*pi*t) + sin(4*pi*x)*cos(8*pi*t)/2
  helmholtz:
    domain: {x: [-1, 1], y: [-1, 1]}
    fields: [u]
    equations: ["u_xx + u_yy + u = (1 - 17*pi^2)*sin(pi*x)*sin(4*pi*y)"]
    conditions: ["u = 0 on boundary"]
    exact: sin(pi*x)*sin(4*pi*y)
  multiscale-heat:
    domain: {x: [0, 1], y: [0, 1], t: [0, 5]}
    fields: [u]
    equations: ["u_t = u_xx/(500*pi)^2 + u_yy/pi^2"]
    conditions: ["u(x, y, 0) = sin(20*pi*x)*sin(pi*y)", "u = 0 on boundary"]
    exact: sin(20*pi*x)*sin(pi*y)*exp(-1.0016*t)
  heat-in-a-ball:
    domain: {a: [-1, 1], b: [-1, 1], c: [-1, 1], d: [-1, 1], e: [-1, 1], t: [0, 1]}
    shapes:
      ball: {centre: {a: 0, b: 0, c: 0, d: 0, e: 0}, radius: 1}
    region: ball
    fields: [u]
    definitions: {square: a^2 + b^2 + c^2 + d^2 + e^2, g: exp(square/2 + t)}
    equations: ["u_t = (u_aa + u_bb + u_cc + u_dd + u_ee)/5 - square/5*g"]
    conditions: ["dn(u) = g on ball", "u(a, b, c, d, e, 0) = exp(square/2)"]
    exact: g

# A case sets its network's size and nothing else. `changes` are to the problem; `file` judges by the published data.
# docs/benchmarks.md gives the source of each `published` error.
cases:
  Burgers:
    {problem: burgers, network: {width: 20, depth: 4}, published: 1.6e-8, target: 1e-6, changes: {reference: cole_hopf}}
  Allen-Cahn: {problem: allen-cahn, network: {width: 20, depth: 3}, published: 9.4e-7, target: 1e-5}
  KdV: {problem: kdv, network: {width: 20, depth: 4}, published: 3.4e-4, target: 1e-4}
  Advection: {problem: advection, network: {width: 12, windows: auto}, published: 6.9e-4, target: 1e-5}
  Wave: {problem: wave, network: {width: 32}, published: 1.8e-6, target: 9e-7}
  Helmholtz: {problem: helmholtz, network: {width: 28}, published: 2e-9, target: 1e-8}
  Multiscale heat: {problem: multiscale-heat, network: {width: 16}, published: 5.3e-3, target: 1e-4}
  Four holes: {problem: four-holes, network: {width: 28}, published: 5.3e-3, target: 5e-5}
  Heat in a 5-ball: {problem: heat-in-a-ball, network: {width: 24}, published: 7.1e-5, target: 7e-6}
  Cavity: {problem: cavity, network: {width: 20, depth: 4}, published: 1.5e-2, target: 1e-3}
  Backward step:
    problem: backward-step
    network: {width: 20, depth: 3}
    published: 6.7e-2
    target: 7e-3
    changes:                    # As published, the outlet has too few conditions. Here it is free of traction.
      conditions:
        - u(0, y) = 4*y*(1 - y)
        - v(0, y) = 0
        - nu*u_x(4, y) = p(4, y)
        - v_x(4, y) = 0
        - u(x, 0) = v(x, 0) = 0
        - u(x, 2) = v(x, 2) = 0
        - u = 0 on step
        - v = 0 on step
  Kuramoto-Sivashinsky:
    problem: kuramoto-sivashinsky
    network: {width: 20, depth: 4, windows: auto}
    max_width: 20
    published: 3.5e-2
    target: 1e-2
    file: true
    changes: {domain: {x: [0, 2*pi], t: [0, 1]}}
  Long-time heat:
    problem: long-time-heat
    network: {width: 11, depth: 3, windows: 95}
    max_width: 11
    published: 0.999
    target: 0.1
    file: true
