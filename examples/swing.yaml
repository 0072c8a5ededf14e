# A pendulum with no exact solution given, so SciPy supplies the reference. Without u'(0), or with
# `exact: cos(t)`, the config is refused.
problems:
  swing:
    domain: {t: [0, 10]}
    fields: [u]
    equations:
      - u'' + sin(u) = 0
    conditions:
      - u(0) = 1
      - u'(0) = 0

studies:
  swing: {problem: swing}
