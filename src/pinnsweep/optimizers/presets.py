"""The named optimizers. docs/optimizers.md has the measurements."""

from pinnsweep.config.schema import StageConfig
from pinnsweep.config.settings import Architecture, Settings, Stage
from pinnsweep.geometry.window import Window
from pinnsweep.optimizers.traits import LARGEST_SUBSPACE, TRAITS

ADAM, LBFGS, LM, SSBROYDEN = (TRAITS[method].defaults for method in ("adam", "lbfgs", "lm", "ssbroyden"))
BATCHED_ADAM = ADAM._replace(beta1=0.99, beta2=0.99, batches=2)
SOLVE = LM._replace(steps=400, effort=70.0, enough=1e-24, floor=1e-16)
SOLVE_LINE = SOLVE._replace(floor=1e-12)
"""Between two ends, `lm` gains little once rounding slows it. From initial values, errors grow far beyond the loss."""
FIRST_TRY, GUIDED = SOLVE._replace(steps=20, enough=1e-8), LM._replace(steps=60, guided=True)
SECOND_TRY = FIRST_TRY._replace(steps=60)
FINISH = SSBROYDEN._replace(steps=4000, effort=5.0, enough=1e-10, dimensions=LARGEST_SUBSPACE)
SOLVE_WINDOW = SOLVE._replace(steps=200, effort=9.0, enough=1e-17)
FIT = SOLVE._replace(steps=1200, restarts=True)
PILOT = SOLVE._replace(steps=40, enough=1e-14)
MINIMISE = SSBROYDEN._replace(steps=3000, dimensions=LARGEST_SUBSPACE)

PRESETS: dict[str, tuple[Stage, ...]] = {
    "auto": (),
    "adam": (
        BATCHED_ADAM._replace(steps=11_000, lr=2e-2, final_lr=1e-3),
        BATCHED_ADAM._replace(steps=1000, lr=1e-3, final_lr=3e-5),
    ),
    "lbfgs": (LBFGS,),
    "adam+lbfgs": (ADAM._replace(steps=5000, lr=1e-2, final_lr=1e-4), LBFGS),
    "lm": (LM,),
    "ssbroyden": (SSBROYDEN,),
}


def stage_from(config: StageConfig) -> Stage:
    given = config.model_dump(exclude_none=True)
    if "lr" in given:
        given.setdefault("final_lr", given["lr"])
    return TRAITS[config.method].defaults._replace(**given)


def automatic(
    network: Architecture,
    energy: bool,
    loads: int,
    evolves: bool = False,
    windows: int | str = 1,
    has_data: bool = False,
) -> tuple[Stage, ...]:
    """What `auto` stands for. The network's width and depth play no part, so that a sweep shows size alone."""
    if has_data:
        return (FIT,)
    if network.unknowns:  # A new start would forget the mode that theirs chose.
        return SOLVE, FINISH
    if not energy:
        if windows != 1:
            return (SOLVE_WINDOW._replace(march=network.inputs > 1, restarts=True),)
        if network.inputs > 1:
            return SOLVE._replace(march=evolves, restarts=True), FINISH
        if evolves:
            return FIRST_TRY, GUIDED, SECOND_TRY, GUIDED, SOLVE, FINISH
        return SOLVE_LINE._replace(restarts=True), FINISH
    if loads > 1:
        # In more coordinates a rule is coarse along each, and Broyden learns to cheat it within a round.
        last = MINIMISE._replace(dimensions=LARGEST_SUBSPACE // 2) if network.inputs == 1 else LBFGS
        return ADAM._replace(steps=500, lr=3e-3), last._replace(steps=1500, patience=7)
    return ADAM._replace(steps=2000, lr=3e-3), MINIMISE


def selecting(stages: tuple[Stage, ...], network: Architecture, has_data: bool) -> tuple[Stage, ...]:
    """Without data, unknowns first stay at their starts, which leads to the nearest of an eigenproblem's modes."""
    if has_data or not network.unknowns:
        return stages
    first = stages[0]
    return first._replace(steps=-(-first.steps // 10), effort=first.effort / 10, held=True), *stages


def default_sampler(energy: bool, is_count_given: bool = False) -> str:
    """Who gives a count of points means those points, and no others."""
    return "shifted" if energy else "sobol" if is_count_given else "auto"


def most_points(points: int) -> int:
    """To which the sampler `auto` may raise a default count."""
    return max(4 * points, 2048)


def pilot_settings(shape: Architecture, window: Window) -> Settings:
    """The chain of small networks that guides a larger one. They have the inputs and outputs of `shape`."""
    network = shape._replace(width=8 + 2 * shape.outputs, depth=2)
    return Settings(network, window, (PILOT,), 256, "auto", 2048, "auto", "auto")


def reference_settings(
    shape: Architecture, domain: Window, points: int, energy: bool, loads: int, evolves: bool, has_data: bool
) -> list[Settings]:
    """The two networks that stand in for a missing solution. They have the inputs and outputs of `shape`."""
    options = []
    for width, depth in ((32, 2), (24, 3)):
        network = shape._replace(width=width, depth=depth)
        stages = selecting(automatic(network, energy, loads, evolves, has_data=has_data), network, has_data)
        if energy:  # On equations, training ends when it has levelled off.
            stages = *stages[:-1], stages[-1]._replace(steps=2 * stages[-1].steps)
        sampler = default_sampler(energy)
        options.append(Settings(network, domain, stages, 2 * points, sampler, most_points(points), "auto"))
    return options
