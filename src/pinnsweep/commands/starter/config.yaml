# Put your own equation here. `pinnsweep check` validates this file; `pinnsweep run` runs it.
problems:
  rod:
    domain: {x: [0, 1], t: [0, 2]}
    fields: [u]
    constants: {kappa: 0.1}
    equations:
      - u_t = kappa * u_xx
    conditions:
      - u(x, 0) = sin(pi*x)
      - u(0, t) = 0
      - u(1, t) = 0
    exact:                       # optional
      u: exp(-kappa * pi^2 * t) * sin(pi*x)

studies:
  rod-size:                      # how small can the network be?
    problem: rod
    width: [2, 4, 8]
    tolerance: 1e-3
  rod-reach:                     # how far past t = 1 can it be trusted?
    problem: rod
    train_on: {t: [0, 1]}
    width: 8
    epsilons: [1e-2, 1e-3]

# For `pinnsweep run --profile slurm`:
# resources: {account: my-account, partition: cpu, gpu_partition: gpu}
