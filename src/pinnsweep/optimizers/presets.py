"""The named optimizers. docs/optimizers.md has the measurements."""

from pinnsweep.config.schema import StageConfig
from pinnsweep.config.settings import Architecture, Settings, Stage
from pinnsweep.geometry.window import Window
from pinnsweep.optimizers.traits import TRAITS

ADAM, LBFGS, LM, SSBROYDEN = (TRAITS[method].defaults for method in ("adam", "lbfgs", "lm", "ssbroyden"))
DECAYING_ADAM = Stage("adam", 20_000, lr=1e-2, final_lr=1e-4)
DENSE_UP_TO = 5000
"""The most parameters for which `auto` keeps a dense matrix."""

PRESETS: dict[str, tuple[Stage, ...]] = {
    "auto": (),
    "adam": (DECAYING_ADAM,),
    "lbfgs": (LBFGS,),
    "adam+lbfgs": (DECAYING_ADAM._replace(steps=5000), LBFGS),
    "lm": (LM,),
    "ssbroyden": (SSBROYDEN,),
}


def stage_from(config: StageConfig) -> Stage:
    given = config.model_dump(exclude_none=True)
    if "lr" in given:
        given.setdefault("final_lr", given["lr"])
    return TRAITS[config.method].defaults._replace(**given)


def automatic(network: Architecture, energy: bool, loads: int) -> tuple[Stage, ...]:
    """What `auto` stands for. Levenberg-Marquardt finds the right basin; self-scaled Broyden descends it fastest."""
    size = network.parameters
    if energy and loads > 1:
        # In more coordinates a rule is coarse along each, and Broyden learns to cheat it within a round.
        last = SSBROYDEN if size <= 700 and network.inputs == 1 else LBFGS
        return ADAM._replace(steps=500, lr=3e-3), last._replace(steps=1500)
    if size > DENSE_UP_TO:
        return PRESETS["adam+lbfgs"]
    if energy:
        return ADAM._replace(steps=2000, lr=3e-3), SSBROYDEN._replace(steps=3000)
    cheap = network.inputs == 1 or size <= 200
    return LM._replace(steps=300 if cheap else 40, march=True), SSBROYDEN._replace(steps=5000)


def default_sampler(energy: bool) -> str:
    return "shifted" if energy else "sobol"


def reference_settings(
    outputs: int, features: int, domain: Window, points: int, energy: bool, loads: int
) -> list[Settings]:
    """The two networks that stand in for a missing solution."""
    options = []
    for width, depth in ((32, 2), (24, 3)):
        network = Architecture(len(domain), outputs, width, depth, features=features)
        *first, last = automatic(network, energy, loads)
        stages = (*first, last._replace(steps=2 * last.steps))
        options.append(Settings(network, domain, stages, 2 * points, default_sampler(energy)))
    return options
