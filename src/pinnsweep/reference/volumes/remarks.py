"""What the solver assumed, and what of the problem its solution fails to meet."""

import numpy as np

from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import jets_in
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.verification import least_sizes
from pinnsweep.reference.volumes.faces import Face
from pinnsweep.reference.volumes.law import Law
from pinnsweep.reference.volumes.scheme import THINNEST

_NOTICEABLE, _STAYS = 1e-3, 0.75
"""A mean miss counts if it is this share of its fields' range, and this share of the cruder solution's miss."""
_POINTS = 4096
LIFTED = f"The equations divide by a field that starts at zero. The reference starts it at {THINNEST:g} of its size."


def on_form(law: Law) -> list[str]:
    quoted = "; ".join(law.problem.quoted(key) for key in dict.fromkeys(law.recovered))
    if not quoted or len(law.fields) == 1:
        return []
    return [
        f"The reference reads {quoted} as the conservation of what it differentiates in time. Shocks would differ if "
        "something else were conserved, such as momentum in place of velocity; write that inside diff(...)."
    ]


def on_faces(solution: Reference, law: Law, faces: list[list[Face]]) -> tuple[list[str], frozenset[str]]:
    """Sentences, and the keys of the conditions that outgoing waves overrule."""
    problem, open_faces, overruled = law.problem, [], []
    for load in dict.fromkeys((problem.loads[0], problem.loads[-1])):
        for i, face in ((i, face) for i, pair in enumerate(faces) for face in pair):
            points, weights = problem.pieces_of(problem.domain.at(face.site), load).survey(_POINTS)
            inside = points + 1e-9 * problem.domain.inward(points)  # On an axis, the equations are singular.
            entries = np.nan_to_num(solution.evaluate(list(law.jacobians[i]), inside, load), posinf=0, neginf=0)
            speeds = face.inward * np.linalg.eigvals(entries.T.reshape(-1, *law.jacobians[i].shape)).real
            entering = (speeds > 0.05 * np.abs(speeds).max(axis=1, keepdims=True) + 1e-3 * speeds.max()).sum(axis=1)
            misses = [_misses(solution, each, points, load) for each in face.conditions]
            stated = np.isfinite(misses).sum(axis=0)
            if (entering > stated) @ weights > 0.1:
                open_faces.append(f"{problem.coordinates[law.space[i]]} = {face.site[law.space[i]]:g}")
            for condition, miss in zip(face.conditions, np.nan_to_num(misses)):
                cruder = np.nan_to_num(_misses(solution.cruder or solution, condition, points, load))
                if (mean := miss @ weights) > max(_NOTICEABLE, _STAYS * cruder @ weights):
                    if (miss * (entering < stated)) @ weights > mean / 2:
                        overruled.append(condition.key)
                    elif mean > 10 * _NOTICEABLE:
                        raise Unsuited(f"its solution misses {problem.quoted(condition.key)}")
    notes = []
    if overruled:
        notes.append(
            f"The reference does not meet {'; '.join(map(problem.quoted, dict.fromkeys(overruled)))}. Waves leave "
            "there and carry other values out, so it takes from the conditions only the waves that enter."
        )
    if open_faces:
        notes.append(
            f"Waves can enter at {' and '.join(dict.fromkeys(open_faces))}, and too few conditions say which. The "
            "reference continues the fields there with no slope."
        )
    return notes, frozenset(overruled)


def _misses(solution: Reference, condition: Statement, points: np.ndarray, load: float) -> np.ndarray:
    """As a share of its fields' range. NaN where it says nothing."""
    problem, jets = solution.problem, jets_in(condition.expression)
    formulas = [condition.expression, *(partial(condition.expression, jet.symbol) for jet in jets)]
    residual, *slopes = np.abs(solution.evaluate(formulas, points, load))
    return residual / (least_sizes(solution, jets, problem.domain.survey(_POINTS).points, load) @ slopes)


def require_sources_seen(solution: Reference, law: Law, cells: int) -> None:
    """One that lies between the cells' centres on every grid leaves no gap between their solutions."""
    problem, load = law.problem, law.problem.loads[-1]
    points, weights = problem.pieces_of(problem.domain, load).survey(_POINTS)
    nearest, state = points.copy(), dict(zip(problem.field_symbols, solution.fields(points, load)))
    for axis in law.space:
        line = law.centres(axis, cells)
        nearest[:, axis] = line[np.searchsorted((line[1:] + line[:-1]) / 2, points[:, axis])]
    true, seen = (on_points(law.sources, each, load, state) for each in (points, nearest))
    amounts = on_points(law.conserved, points, load, state)
    usual = np.abs(amounts - (amounts @ weights)[:, None]) + 1e-9 * np.abs(amounts)
    if (np.abs(true - seen) @ weights > 0.2 * (np.abs(true) + usual / law.duration) @ weights).any():
        raise Unsuited("it needs sources that are wider than the cells of its finest grid")
