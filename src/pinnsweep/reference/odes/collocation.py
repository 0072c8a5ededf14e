"""A scaled boundary value problem on [0, 1], by SciPy's collocation, and by continuation where it is nonlinear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pinnsweep.reference.base import Unsuited

MOST_RESPONSE = 1e6
"""To a forcing of size one. Only the mesh's error keeps that of a resonance finite."""
_NUDGE = 1e-9
"""A forcing to which even a sharp front responds about linearly."""
_ROUGH, _MOST_STEPS, _LEAST_STEP = 1e-3, 60, 1e-3


@dataclass(frozen=True)
class TwoPoint:
    slopes: Callable[[np.ndarray, np.ndarray], np.ndarray]
    misses: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """Of the conditions, given the states at the two ends."""
    mesh: np.ndarray
    tolerance: float
    most_nodes: int

    def solve(self, rest: np.ndarray, is_linear: bool) -> Any:
        """SciPy's result. `rest` is a constant state at which the equations are likely to have a value."""
        for mesh, guess, looser in self._starts(rest, is_linear):
            if found := self._attempt(mesh, guess, looser * self.tolerance):
                self._require_unique(found, 1 if is_linear else _NUDGE, looser * self.tolerance)
                # Newton's method stops within the tolerance, and may leave the same error on every mesh.
                return self._attempt(found.x, found.y, looser * self.tolerance) or found
        raise Unsuited("it found no solution of the boundary value problem, which may have none or many")

    def _starts(self, rest: np.ndarray, is_linear: bool) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """Continuation comes first: from afar, Newton's method may land on a branch that no slow loading reaches."""
        if not is_linear and (near := self._continued(rest)):
            yield from ((near.x, near.y, looser) for looser in (1, 100))
        for level, looser in ((0.0, 1), (1.0, 1), (0.0, 100)):
            yield self.mesh, np.full((len(rest), len(self.mesh)), level), looser

    def _attempt(self, mesh: np.ndarray, guess: np.ndarray, tolerance: float) -> Any:
        from scipy.integrate import solve_bvp

        try:
            found = solve_bvp(self.slopes, self.misses, mesh, guess, tol=tolerance, max_nodes=self.most_nodes)
        except np.linalg.LinAlgError:  # At this guess, the equations do not give the highest derivatives.
            return None
        return found if found.success else None

    def _forced(self, factor: float, slopes: Callable[[np.ndarray], np.ndarray], misses: np.ndarray) -> "TwoPoint":
        return replace(
            self,
            slopes=lambda s, y: self.slopes(s, y) + factor * slopes(s),
            misses=lambda a, b: self.misses(a, b) + factor * misses,
        )

    def _continued(self, rest: np.ndarray) -> Any:
        """What the state at rest leaves of the equations and conditions is taken off, and put back step by step."""

        def slopes_at_rest(s: np.ndarray) -> np.ndarray:
            return self.slopes(s, np.outer(rest, np.ones(len(s))))

        mesh, guess, done, step = self.mesh, np.outer(rest, np.ones(len(self.mesh))), 0.0, 0.125
        for _ in range(_MOST_STEPS):
            share = min(done + step, 1)
            eased = self._forced(share - 1, slopes_at_rest, self.misses(rest, rest))
            # A step that is too long shows in a mesh that keeps growing.
            found = replace(eased, most_nodes=min(4 * len(mesh), self.most_nodes))._attempt(mesh, guess, _ROUGH)
            if found and share == 1:
                return found
            if found:
                mesh, guess, done, step = found.x, found.y, share, 1.5 * step
            elif (step := (share - done) / 3) < _LEAST_STEP:
                break
        return None

    def _require_unique(self, solution: Any, size: float, tolerance: float) -> None:
        """Two meshes may agree on one of many solutions. A forcing of this size would move it far."""
        level, tilt, misses = np.random.default_rng(0).uniform(-1, 1, (3, len(solution.y)))
        probe = self._forced(size, lambda s: level[:, None] + np.outer(tilt, s), misses)
        found = probe._attempt(solution.x, solution.y, max(tolerance, size / MOST_RESPONSE))
        if not found or np.abs(found.sol(solution.x) - solution.y).mean() > MOST_RESPONSE * size:
            raise Unsuited("it needs one solution that depends stably on the data; is this a resonance?")
