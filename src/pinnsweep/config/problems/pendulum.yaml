# The pendulum of Bonfanti et al. The release from rest at one radian and the interval are ours.
domain: {t: [0, 6]}
fields: [u]
equations:
  - u_tt + 10*sin(u) = 0
conditions:
  - u(0) = 1
  - u_t(0) = 0
