"""Random well-posed problems with closed forms, written as different users would write them.

In most, `L` is the length, `D` the duration, and the field is `U0 + A*(something of order one)`. Where a problem is
forced, the definition `w` is its solution, and the forcing is the operator applied to that.
"""

import random


class Draw(random.Random):
    """Numbers of three digits, as people type them."""

    def between(self, low, high):
        return float(f"{self.uniform(low, high):.3g}")

    def decades(self, low, high):
        return float(f"{10 ** self.uniform(low, high):.3g}")

    def units(self, offset=True, **ranges):
        """`L`, `D`, `A` and `U0`, and a number in each of the `ranges`."""
        level, size = self.choice([(300, 0.01), (293.15, 40), (0, self.decades(-6, 6)), (0, 1)][0 if offset else 2 :])
        numbers = {name: self.between(*each) for name, each in ranges.items()}
        return {"L": self.decades(-3, 3), "D": self.decades(-3, 3), "A": size, "U0": level} | numbers


def _problem(domain, fields, constants, equations, conditions, exact, **more):
    stated = {"equations": equations} if equations else {}
    found = {"domain": domain, "fields": fields.split(), "constants": constants, "conditions": conditions}
    return found | stated | {"exact": exact} | more


def _forced(operator):
    """The equation that `w` solves. In `operator`, @ stands for the field."""
    return f"{operator.replace('@', 'u')} = {operator.replace('@', 'w')}"


def _for_u(domain, constants, operator, conditions, w, **more):
    definitions = {"w": w} | more.pop("definitions", {})
    return _problem(domain, "u", constants, [_forced(operator)], conditions, "w", definitions=definitions, **more)


def _span(*names):
    return {name: [0, "D" if name == "t" else "L"] for name in names}


def _round(*names):
    """A disc or a ball of radius L about the origin."""
    wall = {"centre": dict.fromkeys(names, 0), "radius": "L"}
    return {name: ["-L", "L"] for name in names}, {"shapes": {"wall": wall}, "region": "wall"}


LAPLACIAN = "(diff(@, x, 2) + diff(@, y, 2))"
HILL = "U0 + A*sin(a*x/L + 0.4)*exp(b*y/L)*cos(y/L)"
RIPPLE = "U0 + A*(sin(a*x/L + 0.7)*cos(b*t/D) + x*t/(L*D))"


def dose(draw):
    constants = draw.units(a=(1, 8), start=(0.1, 0.7)) | {"end": f"start + {draw.decades(-4, -0.7)}"}
    equation = "c' = -a/D*(c - U0) + A/(D*(end - start))*(start*D < t < end*D)"
    exact = "U0 + A/(a*(end - start))*(exp(-a/D*max(t - end*D, 0)) - exp(-a/D*max(t - start*D, 0)))"
    return _problem(_span("t"), "c", constants, [equation], ["c(0) = U0"], exact)


def duffing(draw):
    operator = "D^2*diff(@, t, 2) + a*D*diff(@, t) + 40*(@ - U0) + (@ - U0)^3/A^2"
    conditions, w = ["u(0) = w(0)", "u'(0) = A*(b + 1)/D"], "U0 + A*(sin(b*t/D) + exp(t/D))"
    return _for_u(_span("t"), draw.units(a=(0.1, 3), b=(3, 40)), operator, conditions, w)


def stiff_decay_chain(draw):
    constants = draw.units(offset=False, a=(1, 5)) | {"b": draw.decades(2, 6)}
    exact = {"P": "A*exp(-b*t/D)", "Q": "A*b/(b - a)*(exp(-a*t/D) - exp(-b*t/D))"}
    return _problem(_span("t"), "P Q", constants, ["D*P' = -b*P", "D*Q' = b*P - a*Q"], ["P(0) = A", "Q(0) = 0"], exact)


def nonlinear_rod(draw):
    operator = "L^2*diff((2 + sin((@ - U0)/A))*diff(@, x), x) - b*(@ - U0)^3/A^2"
    conditions = ["u(0) = w(0)", "L*u_x(L) + 2*u(L) = A*a*cos(a + 0.3) + 2*w(L)"]
    return _for_u(_span("x"), draw.units(a=(1, 12), b=(0, 20)), operator, conditions, "U0 + A*sin(a*x/L + 0.3)")


def layered_wall(draw):
    constants = draw.units(a=(0.1, 0.9)) | {"k1": draw.decades(-1, 2), "k2": draw.decades(-1, 2)}
    exact, conditions = "U0 + A*(min(x/L, a) + k1/k2*max(x/L - a, 0))", ["T(0) = U0", "k*T_x(L) = k1*A/L"]
    layers = {"k": "k1 if x < a*L else k2"}
    return _problem(_span("x"), "T", constants, ["diff(k*T_x, x) = 0"], conditions, exact, definitions=layers)


def singular_ode(draw):
    """Lane and Emden's, of index 5."""
    equation, conditions = "u'' + 2*u'/r + a^2*u^5/(A^4*L^2) = 0", ["u(0) = A", "u'(0) = 0"]
    constants = draw.units(offset=False, a=(1, 6))
    return _problem(_span("r"), "u", constants, [equation], conditions, "A/sqrt(1 + (a*r/L)^2/3)")


def bar_energy(draw):
    definitions = {"w": "U0 + A*sin(a*x/L)", "EA": "1 + b*x/L", "pull": "EA*diff(w, x)"}
    more = {"energy": "EA*u_x^2/2 + diff(pull, x)*u", "boundary_energy": ["-pull(L)*u(L)"], "definitions": definitions}
    return _problem(_span("x"), "u", draw.units(a=(1, 15), b=(0, 5)), None, ["u(0) = U0"], "w", **more)


def cantilever_energy(draw):
    constants = draw.units(offset=False, a=(0.2, 0.9)) | {"EI": draw.decades(0, 8), "q": "24*EI*A/L^4"}
    exact = "A*((x/L)^4 - 4*a*(x/L)^3 + 6*a^2*(x/L)^2 - max(x/L - a, 0)^4)"
    energy = "EI*w_xx^2/2 - q*(x < a*L)*w"
    return _problem(_span("x"), "w", constants, None, ["w(0) = 0", "w_x(0) = 0"], exact, energy=energy)


def cooling_slab(draw):
    """Insulated on one side, with convection on the other."""
    constants = draw.units(a=(0.3, 1.4), b=(0.1, 3)) | {"kappa": "b*L^2/D", "h": "a*tan(a)/L"}
    conditions = ["T(x, 0) = U0 + A*cos(a*x/L)", "T_x(0, t) = 0", "-T_x(L, t) = h*(T(L, t) - U0)"]
    exact = "U0 + A*cos(a*x/L)*exp(-a^2*b*t/D)"
    return _problem(_span("x", "t"), "T", constants, ["T_t = kappa*T_xx"], conditions, exact)


def thermal_wave(draw):
    """Time comes first, and the ends' values change with it."""
    definitions = {"wave": "U0 + A*exp(-a*z/L)*cos(b*t/D - a*z/L)"}
    conditions = ["T(0, z) = wave(0, z)", "T(t, 0) = U0 + A*cos(b*t/D)", "T(t, L) = wave(t, L)"]
    constants, equation = draw.units(a=(1, 8), b=(3, 25)), "2*a^2*D*T_t = b*L^2*T_zz"
    return _problem(_span("t", "z"), "T", constants, [equation], conditions, "wave", definitions=definitions)


def periodic_transport(draw):
    constants = draw.units(a=(-3, 3), b=(0.001, 0.02)) | {"k": 2 * draw.randint(1, 3)}
    conditions = ["c(x, 0) = U0 + A*sin(k*pi*x/L)", "c(0, t) = c(L, t)", "c_x(0, t) = c_x(L, t)"]
    exact = "U0 + A*sin(k*pi*(x/L - a*t/D))*exp(-b*(k*pi)^2*t/D)"
    return _problem(_span("x", "t"), "c", constants, ["c_t + a*L/D*c_x = b*L^2/D*c_xx"], conditions, exact)


def reaction_diffusion(draw):
    definitions = {"P": "A*(1 + cos(pi*x/L)*sin(a*t/D)/2)", "Q": "1000*A*(2 + cos(2*pi*x/L)*exp(-t/D))"}
    first = "D*diff({0}, t) - b*L^2*diff({0}, x, 2) + {0}^2*{1}/(1000*A^2)"
    second = "D*diff({1}, t) - L^2*diff({1}, x, 2)/5 + {1} - 1000*{0}"
    equations = [f"{each.format('u', 'v')} = {each.format('P', 'Q')}" for each in (first, second)]
    conditions = ["u(x, 0) = A", "v(x, 0) = Q(x, 0)", "u_x(0, t) = u_x(L, t) = 0", "v_x(0, t) = v_x(L, t) = 0"]
    constants, exact = draw.units(offset=False, a=(1, 9), b=(0.01, 1)), {"u": "P", "v": "Q"}
    return _problem(_span("x", "t"), "u v", constants, equations, conditions, exact, definitions=definitions)


def burgers_front(draw):
    definitions = {"front": "A*(1 - tanh(a*(x/L - 0.2 - t/(2*D))))"}
    equation = "u_t + L/(2*A*D)*u*u_x = L^2/(4*a*D)*u_xx"
    conditions = ["u(x, 0) = front(x, 0)", "u(0, t) = front(0, t)", "u(L, t) = front(L, t)"]
    constants = draw.units(offset=False, a=(3, 40))
    return _problem(_span("x", "t"), "u", constants, [equation], conditions, "front", definitions=definitions)


def nonlinear_diffusion(draw):
    operator = "D*diff(@, t) - L^2*diff((0.1 + ((@ - U0)/A)^2/4)*diff(@, x), x)"
    conditions = ["u(x, 0) = w(x, 0)", "u(0, t) = w(0, t)", "u_x(L, t) = slope(L, t)"]
    constants, slope = draw.units(a=(1, 8), b=(1, 8)), {"slope": "diff(w, x)"}
    return _for_u(_span("x", "t"), constants, operator, conditions, RIPPLE, definitions=slope)


def string(draw):
    constants = draw.units(offset=False, a=(0.5, 3)) | {"c": "a*L/D", "k": draw.randint(2, 5)}
    conditions = ["y(x, 0) = A*sin(pi*x/L)", "y_t(x, 0) = A*k*pi*c/L*sin(k*pi*x/L)", "y(0, t) = y(L, t) = 0"]
    exact = "A*(sin(pi*x/L)*cos(pi*c*t/L) + sin(k*pi*x/L)*sin(k*pi*c*t/L))"
    return _problem(_span("x", "t"), "y", constants, ["y_tt = c^2*y_xx"], conditions, exact)


def vibrating_beam(draw):
    constants = draw.units(offset=False, a=(0.05, 0.4)) | {"k": draw.randint(1, 3)}
    conditions = ["w(x, 0) = A*sin(k*pi*x/L)", "w_t(x, 0) = 0", "w(0, t) = w(L, t) = 0", "w_xx(0, t) = w_xx(L, t) = 0"]
    exact = "A*sin(k*pi*x/L)*cos(a*(k*pi)^2*t/D)"
    return _problem(_span("x", "t"), "w", constants, ["D^2*w_tt + a^2*L^4*w_xxxx = 0"], conditions, exact)


def third_order(draw):
    operator = "D*diff(@, t) + L*@/A*diff(@, x) + b*L^3*diff(@, x, 3)"
    conditions = ["u(x, 0) = w(x, 0)", "u(0, t) = u(L, t)", "u_x(0, t) = u_x(L, t)", "u_xx(0, t) = u_xx(L, t)"]
    constants = draw.units(offset=False, a=(-6, 6), b=(0.002, 0.02))
    return _for_u(_span("x", "t"), constants, operator, conditions, "A*exp(sin(2*pi*x/L - a*t/D))/3")


def inflow(draw):
    conditions = ["c(x, 0) = U0 + A*sin(b*x/L)*exp(-x/L)", "c(0, t) = U0 - A*sin(a*b*t/D)"]
    constants, equation = draw.units(a=(0.5, 2), b=(2, 15)), "c_t + a*L/D*c_x = -a/D*(c - U0)"
    exact = "U0 + A*sin(b*(x/L - a*t/D))*exp(-x/L)"
    return _problem(_span("x", "t"), "c", constants, [equation], conditions, exact)


def layered_heat(draw):
    """`s` is the thermal resistance up to x. Any smooth function of it has a continuous flux."""
    definitions = {"k": "1 if x < c*L else ratio", "s": "min(x/L, c) + max(x/L - c, 0)/ratio"}
    definitions["w"] = "U0 + A*sin(a*s + 0.5)*exp(-b*t/D)"
    equation = "D*u_t = L^2*diff(k*u_x, x) + (a^2/k - b)*(w - U0)"
    constants = draw.units(a=(1, 4), b=(0.5, 3), c=(0.2, 0.8)) | {"ratio": draw.decades(-0.5, 2)}
    conditions = ["u(x, 0) = w(x, 0)", "u(0, t) = w(0, t)", "u(L, t) = w(L, t)"]
    return _problem(_span("x", "t"), "u", constants, [equation], conditions, "w", definitions=definitions)


def heated_plate(draw):
    constants = draw.units(a=(0.02, 0.2), b=(0.02, 0.2)) | {"k": draw.randint(1, 3)}
    conditions = ["T(x, y, 0) = U0 + A*sin(k*pi*x/L)*cos(pi*y/L)", "T(0, y, t) = T(L, y, t) = U0"]
    conditions += ["T_y(x, 0, t) = 0", "T_y(x, L, t) = 0"]
    exact = "U0 + A*sin(k*pi*x/L)*cos(pi*y/L)*exp(-pi^2*(a*k^2 + b)*t/D)"
    return _problem(_span("x", "y", "t"), "T", constants, ["D*T_t = L^2*(a*T_xx + b*T_yy)"], conditions, exact)


def heated_disc(draw):
    domain, disc = _round("x", "y")
    operator, conditions = f"D*diff(@, t) - c*L^2*{LAPLACIAN}", ["u(x, y, 0) = w(x, y, 0)", "u = w on wall"]
    constants = draw.units(a=(1, 3), b=(-1, 1), c=(0.1, 1))
    return _for_u(domain | _span("t"), constants, operator, conditions, HILL + "*cos(2*t/D)", **disc)


def anisotropic_box(draw):
    operator = "L^2*(diff(@, x, 2) + c*diff(diff(@, x), y) + (1 + x/L)*diff(@, y, 2)) - 3*L*diff(@, x)"
    conditions = ["u(0, y) = w(0, y)", "u(L, y) = w(L, y)", "u(x, 0) = w(x, 0)", "u(x, L/2) = w(x, L/2)"]
    constants = draw.units(a=(1, 12), b=(-3, 3), c=(-1.5, 1.5))
    return _for_u({"x": [0, "L"], "y": [0, "L/2"]}, constants, operator, conditions, HILL)


def nonlinear_disc(draw):
    domain, disc = _round("x", "y")
    operator, constants = f"L^2*{LAPLACIAN} - c*A*sinh((@ - U0)/A)", draw.units(a=(1, 4), b=(-1, 1), c=(0.5, 10))
    return _for_u(domain, constants, operator, ["L*dn(u) + 2*u = L*dn(w) + 2*w on wall"], HILL, **disc)


def polygon(draw):
    corners = {"x": [0, "L", "0.9*L", "c*L"], "y": [0, "0.1*L", "0.7*L", "L"]}
    operator = "diff((1 + x*y/L^2)*diff(@, x), x) + diff((1 + x*y/L^2)*diff(@, y), y)"
    constants, shapes = draw.units(a=(1, 8), b=(-2, 2), c=(0.1, 0.5)), {"part": {"corners": corners}}
    return _for_u(_span("x", "y"), constants, operator, ["u = w on part"], HILL, shapes=shapes, region="part")


def plate_with_hole(draw):
    shapes = {"hole": {"centre": {"x": "a*L", "y": "b*L"}, "radius": "c*L"}}
    definitions = {"far": "U0 + A*log(hypot(x/L - a, y/L - b)/c)"}
    conditions = ["T = far on box", draw.choice(["T = U0 on hole", "dn(T) = -A/(c*L) on hole"])]
    more = {"shapes": shapes, "region": "box - hole", "definitions": definitions}
    constants = draw.units(a=(0.35, 0.65), b=(0.35, 0.65), c=(0.05, 0.25))
    return _problem(_span("x", "y"), "T", constants, ["T_xx + T_yy = 0"], conditions, "far", **more)


def l_shape(draw):
    angle = "3*pi/4 + atan2(-x - y, y - x)"
    definitions = {"angle": angle, "w": "U0 + A*(((x^2 + y^2)/L^2)^(1/3)*sin(2*angle/3) + a*x*y/L^2)"}
    more = {"shapes": {"notch": {"box": {"x": [0, "L"], "y": ["-L", 0]}}}, "region": "box - notch"}
    domain, conditions = _round("x", "y")[0], ["u = U0 on notch", "u = w on box"]
    constants = draw.units(a=(-1, 1))
    return _problem(domain, "u", constants, ["u_xx + u_yy = 0"], conditions, "w", definitions=definitions, **more)


def l_prism(draw):
    flat, growth = l_shape(draw), "(1 + b*z/L)"
    definitions = flat["definitions"] | {"w": f"U0 + {growth}*({flat['definitions']['w']} - U0)"}
    constants = flat["constants"] | {"b": draw.between(-0.8, 0.8)}
    more = {"domain": flat["domain"] | _span("z"), "equations": ["u_xx + u_yy + u_zz = 0"]}
    return flat | more | {"definitions": definitions, "constants": constants}


def inclusion(draw):
    constants = draw.units(a=(0.2, 0.7)) | {"ratio": draw.decades(-2, 2)}
    far = "U0 + A*x/L*(1 - (ratio - 1)/(ratio + 1)*(a*L)^2/(x^2 + y^2))"
    more = {"definitions": {"k": "ratio if inside(fibre) else 1", "far": far}}
    more["shapes"] = {"fibre": {"centre": {"x": 0, "y": 0}, "radius": "a*L"}}
    equation, exact = "diff(k*u_x, x) + diff(k*u_y, y) = 0", "U0 + 2*A*x/(L*(ratio + 1)) if inside(fibre) else far"
    return _problem(_round("x", "y")[0], "u", constants, [equation], ["u = far on boundary"], exact, **more)


def elasticity(draw):
    """Held on two sides, with tractions on the others."""
    definitions = {"U": "A*sin(a*x/L)*exp(y/L)", "V": "A*x/L*cos(b*y/L)"}
    for name, u, v in (("s", "u", "v"), ("S", "U", "V")):
        definitions[name + "xx"] = f"E/(1 - nu^2)*(diff({u}, x) + nu*diff({v}, y))"
        definitions[name + "yy"] = f"E/(1 - nu^2)*(diff({v}, y) + nu*diff({u}, x))"
        definitions[name + "xy"] = f"E/(2*(1 + nu))*(diff({u}, y) + diff({v}, x))"
    equations = [
        f"diff(s{i}, x) + diff(s{j}, y) = diff(S{i}, x) + diff(S{j}, y)" for i, j in (("xx", "xy"), ("xy", "yy"))
    ]
    conditions = ["u(0, y) = 0", "v(0, y) = 0", "u(x, 0) = U(x, 0)", "v(x, 0) = V(x, 0)"]
    conditions += [f"s{each} = S{each}" for each in ("xx(L, y)", "xy(L, y)", "yy(x, L)", "xy(x, L)")]
    constants = draw.units(offset=False, a=(1, 5), b=(1, 5), nu=(0.1, 0.45)) | {"E": draw.decades(0, 11)}
    exact = {"u": "U", "v": "V"}
    return _problem(_span("x", "y"), "u v", constants, equations, conditions, exact, definitions=definitions)


def stokes(draw):
    domain, disc = _round("x", "y")
    definitions = {"psi": "A*L*sin(a*x/L)*cos(b*y/L + 0.3)", "U": "diff(psi, y)", "V": "-diff(psi, x)"}
    definitions["P"] = "mu*A/L*sin(x/L + 2*y/L)"
    momentum = "mu*({0}_xx + {0}_yy) - p_{2} = mu*(diff({1}, x, 2) + diff({1}, y, 2)) - diff(P, {2})"
    equations = [momentum.format(*"uUx"), momentum.format(*"vVy"), "u_x + v_y = 0"]
    constants = draw.units(offset=False, a=(1, 3), b=(1, 3)) | {"mu": draw.decades(-5, 2)}
    conditions, exact = ["u = U on wall", "v = V on wall", "p(0, 0) = 0"], {"u": "U", "v": "V", "p": "P"}
    return _problem(domain, "u v p", constants, equations, conditions, exact, definitions=definitions, **disc)


def kovasznay(draw):
    constants = draw.units(offset=False, Re=(5, 60)) | {"nu": "A*L/Re", "m": "Re/2 - sqrt(Re^2/4 + 4*pi^2)"}
    definitions = {"U": "A*(1 - exp(m*x/L)*cos(2*pi*y/L))", "V": "A*m/(2*pi)*exp(m*x/L)*sin(2*pi*y/L)"}
    equations = [f"u*{c}_x + v*{c}_y + p_{x}/1000 = nu*({c}_xx + {c}_yy)" for c, x in ("ux", "vy")] + ["u_x + v_y = 0"]
    conditions = ["u = U on boundary", "v = V on boundary", "p(0, 0) = 0"]
    exact = {"u": "U", "v": "V", "p": "500*A^2*(1 - exp(2*m*x/L))"}
    return _problem(_span("x", "y"), "u v p", constants, equations, conditions, exact, definitions=definitions)


def membrane_energy(draw):
    """On a spring along one side."""
    definitions = {"w": HILL, "f": LAPLACIAN.replace("@", "w"), "g": "diff(w, x) + c/L*(w - U0)"}
    more = {"energy": "(u_x^2 + u_y^2)/2 + f*u", "definitions": definitions}
    more["boundary_energy"] = ["c/(2*L)*(u(L, y) - U0)^2 - g(L, y)*u(L, y)"]
    conditions = ["u(0, y) = w(0, y)", "u(x, 0) = w(x, 0)", "u(x, L) = w(x, L)"]
    return _problem(_span("x", "y"), "u", draw.units(a=(1, 8), b=(-2, 2), c=(0.5, 10)), None, conditions, "w", **more)


def clamped_plate(draw):
    operator = "diff(@, x, 4) + 2*diff(diff(@, x, 2), y, 2) + diff(@, y, 4)"
    constants, conditions = draw.units(offset=False, a=(-2, 2)), ["u = 0 on boundary", "dn(u) = 0 on boundary"]
    if draw.random() < 0.5:
        return _for_u(_span("x", "y"), constants, operator, conditions, "A*(sin(pi*x/L)*sin(pi*y/L))^2*exp(a*x/L)")
    domain, disc = _round("x", "y")
    return _for_u(domain, constants, operator, conditions, "A*(1 - (x^2 + y^2)/L^2)^2*exp(a*x/L)", **disc)


def three_dimensions(draw):
    domain, shape = draw.choice([(_span("x", "y", "z"), {}), _round("x", "y", "z")])
    operator, constants = f"{LAPLACIAN} + c*diff(@, z, 2)", draw.units(a=(1, 3), b=(-1, 1), c=(0.5, 2))
    return _for_u(domain, constants, operator, ["u = w on boundary"], HILL + "*cos(z/L - 0.2)", **shape)


def _riemann(draw, left, right, exact):
    """For Burgers' equation, in which no wave reaches an end."""
    constants = draw.units(offset=False, c=(0.35, 0.5)) | {"left": left, "right": right}
    equation = draw.choice(["u_t + L/(A*D)*diff(u^2/2, x) = 0", "A*D*u_t + L*u*u_x = 0"])
    conditions = ["u(x, 0) = A*(left if x < c*L else right)", "u(0, t) = A*left"]
    return _problem(_span("x", "t"), "u", constants, [equation], conditions, exact)


def shock(draw):
    exact = "A*(left if x/L < c + (left + right)/2*t/D else right)"
    return _riemann(draw, draw.between(0.3, 0.5), draw.between(0, 0.2), exact)


def oblique_shock(draw):
    constants = draw.units(offset=False, b=(0.3, 0.8), c=(0.35, 0.5), left=(0.3, 0.5), right=(0, 0.2))
    equation = "u_t + L/(A*D)*(diff(u^2/2, x) + b*diff(u^2/2, y)) = 0"
    w = "A*(left if (x + b*y)/L < c + (1 + b^2)*(left + right)/2*t/D else right)"
    conditions = ["u(x, y, 0) = w", "u(0, y, t) = w", "u(x, 0, t) = w"]
    return _problem(_span("x", "y", "t"), "u", constants, [equation], conditions, "w", definitions={"w": w})


def rarefaction(draw):
    exact = "A*min(max((x/L - c)/(t/D + 1e-300), left), right)"
    return _riemann(draw, draw.between(0.02, 0.15), draw.between(0.3, 0.45), exact)


def many_coordinates(draw):
    names = "xyzrs"[: draw.randint(4, 5)]
    operator = "L^2*(" + " + ".join(f"diff(@, {name}, 2)" for name in names) + ") - c*(@ - U0)"
    w = "U0 + A*sin((" + " + ".join(f"{draw.between(0.2, 0.8)}*{name}" for name in names) + ")/L)"
    return _for_u(_span(*names), draw.units(c=(0, 5)), operator, ["u = w on boundary"], w)


FAMILIES = (
    *(dose, duffing, stiff_decay_chain, nonlinear_rod, layered_wall, singular_ode, bar_energy, cantilever_energy),
    *(cooling_slab, thermal_wave, periodic_transport, reaction_diffusion, burgers_front, nonlinear_diffusion),
    *(string, vibrating_beam, third_order, inflow, layered_heat, heated_plate, heated_disc),
    *(anisotropic_box, nonlinear_disc, polygon, plate_with_hole, l_shape, inclusion, elasticity, stokes, kovasznay),
    *(membrane_energy, clamped_plate, three_dimensions, shock, rarefaction, many_coordinates),
)
ROUGHEST = l_prism, shock, oblique_shock
"""Those on which the solvers converge slowest."""


def manufactured(seed, families=FAMILIES):
    """The family's name, and an entry for `problems` with its `exact`."""
    family = families[seed % len(families)]
    return family.__name__, family(Draw(seed))
