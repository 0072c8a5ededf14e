# Steady Navier-Stokes: Kovasznay's flow behind a grid.
problems:
  kovasznay:
    domain: {x: [-0.5, 1], y: [-0.5, 1.5]}
    fields: [u, v, p]
    constants:
      Re: 40
      lambda: Re/2 - sqrt(Re^2/4 + 4*pi^2)
    definitions:
      U: 1 - exp(lambda*x)*cos(2*pi*y)
      V: lambda/(2*pi) * exp(lambda*x)*sin(2*pi*y)
      P: (1 - exp(2*lambda*x))/2
      slip: [u - U, v - V]
    equations:
      - u*u_x + v*u_y + p_x = (u_xx + u_yy)/Re
      - u*v_x + v*v_y + p_y = (v_xx + v_yy)/Re
      - u_x + v_y = 0
    conditions:
      - slip(-0.5, y) = 0
      - slip(1, y) = 0
      - slip(x, -0.5) = 0
      - slip(x, 1.5) = 0
      - p(1, y) = P
    exact: {u: U, v: V, p: P}

studies:
  kovasznay: {problem: kovasznay}
