# Logistic growth. The values run into the hundreds; nothing needs scaling by hand.
problems:
  logistic:
    domain: {t: [0, 5]}
    fields: [X]
    equations:
      - X' = X*(1 - X/1000)
    conditions:
      - X(0) = 200
    exact:
      X: 1000/(1 + 4*exp(-t))

studies:
  logistic: {problem: logistic}
