"""The named optimizers, and the default of each stage's keys. docs/optimizers.md has the measurements."""

from pinnsweep.config.schema import StageConfig
from pinnsweep.config.settings import Architecture, Settings, Stage

ADAM = Stage("adam", 10_000, lr=1e-3, final_lr=1e-3)
LBFGS = Stage("lbfgs", 10_000, tolerance=1e-10, memory=50)
LM = Stage("lm", 1000, tolerance=1e-10)
SSBROYDEN = Stage("ssbroyden", 20_000, tolerance=1e-10)
DECAYING_ADAM = Stage("adam", 20_000, lr=1e-2, final_lr=1e-4)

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
    return {stage.method: stage for stage in (ADAM, LBFGS, LM, SSBROYDEN)}[config.method]._replace(**given)


def automatic(parameters: int, energy: bool, loads: int) -> tuple[Stage, ...]:
    """What `auto` stands for."""
    return (LM,)


def default_sampler(energy: bool) -> str:
    return "shifted" if energy else "sobol"


def reference_settings(
    outputs: int, domain: tuple[tuple[float, float], ...], points: int, energy: bool, loads: int
) -> list[Settings]:
    """The two networks that stand in for a missing solution."""
    options = []
    for width, depth in ((32, 2), (24, 3)):
        architecture = Architecture(len(domain), outputs, width, depth)
        options.append(
            Settings(
                architecture,
                domain,
                automatic(architecture.parameters, energy, loads),
                2 * points,
                default_sampler(energy),
            )
        )
    return options
