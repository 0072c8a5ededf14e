"""Every key of the config, with its limits. docs/config.md explains them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    field_validator,
    model_validator,
)

from pinnsweep.config.types import (
    Expression,
    Expressions,
    Formulas,
    Interval,
    Positive,
    Real,
    Several,
    Strict,
    Whole,
    listed,
    one_of,
    within,
)
from pinnsweep.config.vocabulary import FEATURES, TABLES

MAX_NETWORKS = 1_000_000
MAX_SEEDS = 100_000
MAX_WIDTH = 4096
MAX_POINTS = 2_000_000
MAX_VARIANTS = 200
MAX_WINDOWS, MAX_AUTO_WINDOWS = 1000, 200
SAMPLERS = ("auto", "lhs", "sobol", "grid", "gauss", "adaptive", "shifted")
REFINABLE = ("method_of_lines", "spectral_elements", "finite_elements", "finite_volumes", "least_squares")
"""The solvers whose solution depends on the error that they are told to reach."""
CLASSICAL = ("scipy", *REFINABLE)
SOLVERS = (*CLASSICAL, "network", "ritz", "cole_hopf", "cracked_bar", "none")
METRICS = ("rel_l2_centred", "rel_l2", "rel_l1", "max_error", "curve_error", "rel_l2_largest", "rel_l1_largest")


class LoadRange(Strict):
    first: Expression = Field(alias="from")
    to: Expression
    steps: Annotated[Whole, within(2, 1000)]


Loads = Annotated[
    Annotated[LoadRange, Tag("")] | Annotated[Expressions, Field(min_length=1), Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, dict | LoadRange) else " "),
]


class ReferenceConfig(Strict):
    solver: Annotated[str, one_of(*SOLVERS)] | None = None
    file: str | None = None
    columns: dict[str, str] | None = None
    axes: Several[str] | None = None
    error: Annotated[Real, Field(ge=0)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_word(cls, data: Any) -> Any:
        return {"file" if "." in data else "solver": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.solver is None) == (self.file is None):
            raise ValueError("give either `file` or `solver`")
        if self.solver and self.model_fields_set - {"solver"}:
            raise ValueError("`columns`, `axes` and `error` go with `file`")
        return self


class ShapeConfig(Strict):
    centre: dict[str, Expression] | None = None
    radius: Expression | None = None
    box: dict[str, Interval] | None = None
    corners: dict[str, list[Expression]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, data: Any) -> Any:
        if isinstance(data, dict) and "center" in data and "centre" not in data:
            data = {"centre" if key == "center" else key: value for key, value in data.items()}
        return data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {key for key, value in vars(self).items() if value}
        if given not in ({"centre", "radius"}, {"box"}, {"corners"}):
            raise ValueError("give `centre` and `radius`, or `box`, or `corners`")
        if self.corners and (len(self.corners) != 2 or len({len(each) for each in self.corners.values()}) > 1):
            raise ValueError("`corners` has two coordinates with a value per corner, as {x: [0, 1, 0], y: [0, 0, 1]}")
        return self


class UnknownConfig(Strict):
    start: Expression
    min: Expression | None = None
    max: Expression | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, data: Any) -> Any:
        return {"start": data} if isinstance(data, str | int | float) else data


class FileConfig(Strict):
    columns: dict[str, str] = {}
    axes: Several[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data


class DataConfig(FileConfig):
    file: str
    at: Formulas = {}
    noise: Annotated[
        Annotated[dict[str, Positive], Tag("")] | Annotated[Positive, Tag(" ")],
        Discriminator(lambda value: "" if isinstance(value, dict) else " "),
    ] = {}
    content: str | None = None
    """The file's hash, filled in as the config is read."""


class TableConfig(FileConfig):
    file: str | None = None
    interpolation: Annotated[str, one_of("cubic", "linear", "step")] = "cubic"
    values: dict[str, list[Real]] = {}
    """By column. A file's are filled in as the config is read, so that checkpoints hold them."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (not self.values):
            raise ValueError("give either `file` or `values`")
        return self


class ProblemConfig(Strict):
    domain: Annotated[dict[str, Interval], Field(min_length=1, max_length=10)]
    fields: Annotated[Several[str], Field(max_length=16)]
    arguments: dict[str, Several[str]] = {}
    time: str | None = None
    shapes: dict[str, ShapeConfig] = {}
    region: str | None = None
    constants: Formulas = {}
    unknowns: Annotated[dict[str, UnknownConfig], Field(max_length=100)] = {}
    tables: Annotated[dict[str, TableConfig], Field(max_length=100)] = {}
    data: Annotated[list[DataConfig], BeforeValidator(listed), Field(max_length=100)] = []
    definitions: Formulas = {}
    equations: Expressions = []
    energy: Expression | None = None
    boundary_energy: Expressions = []
    conditions: Expressions = []
    ansatz: Formulas = {}
    load: Annotated[dict[str, Loads], Field(max_length=1)] = {}
    quantities: Formulas = {}
    exact: Formulas = {}
    reference: ReferenceConfig | None = None
    published: Formulas = {}

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("fields"), dict):
            data = data | {"fields": list(data["fields"]), "arguments": data["fields"]}
        if isinstance(data, dict) and len(fields := listed(data.get("fields", []))) == 1:
            bare = [key for key in ("exact", "ansatz") if isinstance(data.get(key), str | int | float)]
            return data | {key: {str(fields[0]): data[key]} for key in bare}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.equations) == (self.energy is not None):
            raise ValueError("give either `equations` or `energy`")
        if self.boundary_energy and self.energy is None:
            raise ValueError("`boundary_energy` goes with `energy`")
        if self.load and (self.unknowns or self.data):
            raise ValueError("`load` does not go with `unknowns` or `data`; vary a constant with a study's `constants`")
        if self.exact.keys() - self.unknowns and self.reference:
            raise ValueError("give `exact` or `reference`, not both")
        if unknown := set(self.published) - set(self.quantities):
            raise ValueError(f"published: '{min(unknown)}' is not one of the `quantities`")
        return self

    @property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(self.domain)

    @property
    def is_inverse(self) -> bool:
        return bool(self.unknowns or self.data)

    @property
    def minimises(self) -> bool:
        """Whether its loss is its energy."""
        return self.energy is not None and not self.is_inverse

    @property
    def data_file(self) -> str | None:
        return self.reference.file if self.reference else None


class StageConfig(Strict):
    method: Annotated[str, one_of("adam", "lbfgs", "lm", "ssbroyden")]
    steps: Annotated[Whole, within(1, 10**9)] | None = None
    lr: Positive | None = None
    final_lr: Positive | None = None
    beta1: Annotated[Real, Field(ge=0, lt=1)] | None = None
    beta2: Annotated[Real, Field(ge=0, lt=1)] | None = None
    batches: Annotated[Whole, within(1, 1000)] | None = None
    tolerance: Annotated[Real, Field(ge=0)] | None = None
    memory: Annotated[Whole, within(1, 1000)] | None = None
    march: bool | None = None

    @model_validator(mode="after")
    def _keys_of_the_method(self) -> Self:
        keys = {"adam": {"lr", "final_lr", "beta1", "beta2", "batches"}, "lbfgs": {"tolerance", "memory"}}
        own = keys.get(self.method, {"tolerance"})
        if stray := self.model_fields_set - own - {"method", "steps", "march"}:
            raise ValueError(f"{self.method} has no `{min(stray)}`; it takes steps, march, {', '.join(sorted(own))}")
        return self


def _count(value: Any, most: int, otherwise: str) -> int:
    if not re.fullmatch(r"\d{1,9}(\.0)?", text := str(value).strip()) or not 1 <= float(text) <= most:
        raise ValueError(f"give a count from 1 to {most}, or {otherwise}")
    return int(float(text))


def seed_count(value: Any) -> int:
    """How many seeds a study's `seeds` stands for."""
    return len(value) if isinstance(value, list) else _count(value, MAX_SEEDS, "a list of seeds")


def _window_count(value: Any) -> int | str:
    return "auto" if str(value).strip().lower() == "auto" else _count(value, MAX_WINDOWS, "`auto`")


class StudyConfig(Strict):
    problem: Several[str]
    width: Several[Annotated[Whole, within(1, MAX_WIDTH)]] | None = [32]
    """None stands for `auto`."""
    depth: Several[Annotated[Whole, within(1, 100)]] = [2]
    activation: Several[Annotated[str, one_of("tanh", "sin", "silu", "relu")]] = ["tanh"]
    optimizer: Several[str] = ["auto"]
    points: Several[Annotated[Whole, within(1, MAX_POINTS)]] | None = None
    sampler: Several[Annotated[str, one_of(*SAMPLERS)]] | None = None
    features: Several[Annotated[str, one_of(*FEATURES)]] | None = None
    windows: Several[Annotated[int | Literal["auto"], BeforeValidator(_window_count)]] = [1]
    train_on: Several[dict[str, Interval]] = [{}]
    constants: dict[str, Several[Expression]] = {}
    seeds: Several[Annotated[Whole, within(0, 2**32 - 1)]] = [0, 1, 2, 3, 4]
    density: Positive | None = None
    max_width: Annotated[Whole, within(1, MAX_WIDTH)] = 64
    tolerance: Positive = 1e-3
    metric: Annotated[str, one_of(*METRICS)] = "rel_l2_centred"
    share: Annotated[Positive, Field(le=1)] = 0.9
    fit_effort: Annotated[Real, within(0, 1000)] = 1
    epsilons: Annotated[Several[Positive], Field(max_length=50)] = [1e-2, 1e-3]
    sides: dict[str, Annotated[str, one_of("lower", "upper", "both")]] = {}
    derivatives: Annotated[Whole, within(0, 4)] = 0
    against_largest: bool = False
    literature: Annotated[Whole, Field(gt=0)] | None = None
    significance: Annotated[Positive, Field(lt=1)] = 0.01
    markov_delta: Positive = 0.25
    scale: bool = True
    init: Annotated[str, one_of("spread", "glorot", "pytorch")] | None = None
    output_bias: bool = True
    precision: Annotated[str, one_of("float64", "float32")] = "float64"
    device: Annotated[str, one_of("cpu", "cuda", "auto")] = "cpu"
    engine: Annotated[str, one_of("kernel", "torch")] | None = None
    _variants: dict[str, str] = PrivateAttr(default_factory=dict)

    @field_validator("width", mode="before")
    @classmethod
    def _auto_width(cls, value: Any) -> Any:
        return None if [str(each).lower() for each in listed(value)] == ["auto"] else value

    @field_validator("seeds", mode="before")
    @classmethod
    def _seed_count(cls, value: Any) -> Any:
        return value if isinstance(value, list) else list(range(seed_count(value)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.points and self.density:
            raise ValueError("give `points` or `density`, not both")
        if self.device == "cuda" and self.engine == "kernel":
            raise ValueError("the kernel runs on CPUs only; with `device: cuda`, leave `engine` out")
        if self.metric.endswith("_largest"):
            self.against_largest = True
        if self.against_largest and self.width is None:
            raise ValueError("`width: auto` has no largest network to compare against; list the widths")
        return self

    @property
    def variants(self) -> dict[str, str]:
        """Once the config is read, `problem` lists one for each choice of `constants`. Here is what each came from."""
        return self._variants

    @property
    def relative_epsilons(self) -> bool:
        """The default ones are shares of each field's range. Those that a user writes are absolute."""
        return "epsilons" not in self.model_fields_set


GPU_MODEL = r"[A-Za-z0-9_.-]+"


def _written_as(pattern: str, signs: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"use only letters, digits and {signs}")
        return text

    return AfterValidator(check)


# An account or a partition may be named by a number.
Word = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Token = Annotated[Word, _written_as(r"[\w.:,+-]+", ". : , + - _")]
Constraint = Annotated[Word, _written_as(r"[\w.:,+&|*()\[\]-]+", ". : , + - _ & | * ( ) [ ]")]
Minutes = Annotated[Whole, within(1, 525_600)]


class ResourcesConfig(Strict):
    gpus: Annotated[Whole, within(0, 64)] | None = None
    gpu_memory_gb: Positive = 16
    memory_gb: Positive = 4
    account: Token | None = None
    partition: Token | None = None
    qos: Token | None = None
    constraint: Constraint | None = None
    max_minutes: Minutes | None = None
    gpu_partition: Token | None = None
    gpu_qos: Token | None = None
    gpu_constraint: Constraint | None = None
    gpu_max_minutes: Minutes | None = None
    gpu_model: Annotated[Word, _written_as(GPU_MODEL, ". - _, as in a100-80gb")] | None = None
    job_minutes: Positive = 3

    def of_job(self, key: str, gpu: bool) -> Any:
        """A job on a GPU takes `gpu_KEY`, if that is given."""
        return (getattr(self, f"gpu_{key}") if gpu else None) or getattr(self, key)


class Measure(Strict):
    """One number, from some rows of a study's table."""

    study: str
    table: Annotated[str, one_of(*TABLES)]
    column: str
    where: dict[str, Annotated[list[float | str], BeforeValidator(listed)]] = {}
    take: Annotated[str, one_of("median", "mean", "min", "max", "std", "trend")] = "median"
    along: str = "width"


class Claim(Strict):
    claim: str
    measure: Annotated[dict[str, Measure], Field(min_length=1)]
    criteria: Annotated[Expressions, Field(min_length=1)]


class Config(Strict):
    problems: dict[str, ProblemConfig] = {}
    optimizers: dict[
        str, Annotated[list[StageConfig], BeforeValidator(listed), Field(min_length=1, max_length=50)]
    ] = {}
    studies: Annotated[dict[str, StudyConfig], Field(min_length=1, max_length=1000)]
    resources: ResourcesConfig = Field(default_factory=ResourcesConfig)
    claims: list[Claim] = []
