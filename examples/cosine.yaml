# Trained on one period: how far into the next does the network hold?
problems:
  cosine:
    domain: {x: [0, 4*pi]}
    fields: [y]
    equations:
      - y' = cos(x)
    conditions:
      - y(0) = 0

studies:
  cosine:
    problem: cosine
    train_on: {x: [0, 2*pi]}
