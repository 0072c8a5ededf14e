"""The loading curves of a phase-field bar, in closed form.

It stays whole, with energy U^2 / 2, while U^2 <= 3/8. Then it holds a crack of energy ell. The crack
may lie anywhere, so there are no reference fields.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pinnsweep.geometry.integration import Integral
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import LOAD, jets_in
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference, Unsuited


class CrackedBar(Reference):
    has_fields = False
    description = "the closed form of the loading curves"

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        if not cls._fits(problem):
            raise Unsuited(
                "reference: cracked_bar needs the built-in fracture problem's energy, quantities and "
                "ends, a constant ell up to 0.25, and rising loads"
            )

    @staticmethod
    def _fits(problem: Problem) -> bool:
        ell = problem.scope.names.get("ell", LOAD)
        if not (problem.domain == Region(((0, 1),)) and len(problem.fields) == 2 and len(problem.energies) == 1):
            return False
        if not getattr(ell, "is_Number", False) or set(problem.quantities) != {"elastic_energy", "fracture_energy"}:
            return False
        alpha, slope, alpha_slope = (problem.field(i, (n,)).symbol for i, n in ((1, 0), (0, 1), (1, 1)))
        elastic, cracked = (1 - alpha) ** 2 * slope**2 / 2, 3 * (alpha + ell**2 * alpha_slope**2) / 8
        ends = [problem.field(i)._replace(site=(x,)).symbol for i in (0, 1) for x in (0.0, 1.0)]
        gaps = [
            problem.energies[0].expression - elastic - cracked,
            problem.quantities["elastic_energy"].expression - elastic,
            problem.quantities["fracture_energy"].expression - cracked,
            *(with_fields(end - value, problem.ansatz) for end, value in zip(ends, (0, LOAD, 0, 0))),
        ]
        random = np.random.default_rng(0)
        values = on_points(
            gaps,
            problem.domain.survey(16).points[:8],
            0.7,
            {j.symbol: random.random(8) for j in jets_in(*gaps)},
        )
        return bool(np.abs(values).max() < 1e-12 and 0 < ell <= 0.25 and np.all(np.diff([0, *problem.loads]) >= 0))

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        return cls(problem, {})

    def integrals(self, training: Region) -> dict[str, Integral]:
        loads = np.array(self.problem.loads)
        whole = loads**2 <= 3 / 8
        curves = {
            "elastic_energy": np.where(whole, loads**2 / 2, 0),
            "fracture_energy": np.where(whole, 0, float(self.problem.scope.names["ell"])),
        }
        return {name: Integral(values, np.zeros_like(values), values) for name, values in curves.items()}
