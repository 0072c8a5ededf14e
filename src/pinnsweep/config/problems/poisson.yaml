# Bonfanti et al., "On the generalization of PINNs outside the training domain and the
# hyperparameters influencing it".
domain: {x: [-pi, pi]}
fields: [u]
equations:
  - -u_xx = 2*sin(2*x) + 4*sin(4*x) + 6*sin(6*x) + 8*sin(8*x) + 10*sin(10*x)
conditions:
  - u(-pi) = 0
  - u(pi) = 0
exact:
  u: sin(2*x)/2 + sin(4*x)/4 + sin(6*x)/6 + sin(8*x)/8 + sin(10*x)/10
