"""Netgen's mesh of a region, its walls, and its refinement."""

from contextlib import suppress
from itertools import pairwise, product
from typing import Any

import ngsolve as ng
import numpy as np
from netgen import meshing, occ

from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements.outline import Outline
from pinnsweep.reference.elements.statement import Spot
from pinnsweep.reference.posed import distinct_loads, onto_faces

_SIZE = {2: 0.25, 3: 0.5}
_ATTEMPTS = {2: [(1, 2), (3, 8), (3, 40)], 3: [(1, 2), (2, 4)]}
_MOST_SPOTS = 2000


def first_mesh(outline: Outline) -> Any:
    """Fine from the start where the data has a narrow peak, which a coarse mesh would not even see."""
    problem, count = outline.problem, len(outline.space)
    options = meshing.MeshingParameters(grading=0.6)
    for cuts in (problem.pieces_of(problem.domain, load).cuts for load in distinct_loads(problem)[-8:]):
        edges = [
            (cuts.pieces(axis, *problem.domain.interval(axis)) - centre) / unit
            for axis, centre, unit in zip(outline.space, outline.centre, outline.units)
        ]
        narrow = [[(low, high) for low, high in pairwise(each) if 1e-7 < high - low < 0.01] for each in edges]
        for cell in product(*narrow) if np.prod([*map(len, narrow)]) <= _MOST_SPOTS else ():
            options.RestrictH(*np.append(np.mean(cell, axis=1), 0)[:3], h=2 * np.diff(cell).max())
    # In a thin coating, the chords of one wall cross those of the other unless they are short.
    for finer, per_radius in _ATTEMPTS[count]:
        with suppress(meshing.NgException):
            geometry = occ.OCCGeometry(outline.shape, dim=count)
            mesh = ng.Mesh(geometry.GenerateMesh(options, maxh=_SIZE[count] / finer, curvaturesafety=per_radius))
            if _is_whole(mesh, outline):
                return mesh
    raise Unsuited("the mesher could not fill the region; some part of it may be too thin")


def _is_whole(mesh: Any, outline: Outline) -> bool:
    """Netgen leaves out a part that it fails on, and only prints a line."""
    parts = outline.shape.faces if mesh.dim == 2 else outline.shape.solids
    if len({element.index for element in mesh.Elements()}) < max(len(set(parts)), 1):
        return False
    mesh.Curve(4)
    return abs(ng.Integrate(1, mesh) * outline.units.prod() / _volume(outline) - 1) < 1e-4


def _volume(outline: Outline) -> float:
    domain = outline.problem.domain
    return domain.size / np.delete(domain.lengths, outline.space).prod()


def places(mesh: Any, rule: Any, kind: Any = ng.VOL) -> np.ndarray:
    """A rule's points on one curved element after another."""
    return ng.CF((ng.x, ng.y, ng.z)[: mesh.dim])(mesh.MapToAllElements(rule, kind))


def spots(mesh: Any, outline: Outline) -> list[Spot]:
    """One on each of the geometry's outer edges, or faces."""
    found, middle = {}, ng.IntegrationRule([(1 / mesh.dim,) * (mesh.dim - 1)], [1])
    middles = places(mesh, middle, ng.BND)
    for element in mesh.Elements(ng.BND):
        (facet,) = element.edges if mesh.dim == 2 else element.faces
        if element.index in found or len(owners := mesh[facet].elements) > 1:
            continue
        corners, inner = (np.array([mesh[each].point for each in own.vertices]) for own in (element, mesh[owners[0]]))
        outward = np.linalg.svd(corners[1:] - corners[0])[2][-1]
        outward *= np.sign(outward @ (corners[0] - inner.mean(axis=0))) / outline.units
        point = outline.placed(corners.mean(axis=0, keepdims=True))[0]
        if outline.is_joined(corners.mean(axis=0)):
            continue
        if abs((outward * outline.units) @ (middles[element.nr] - corners[0])) > 1e-6 * np.ptp(corners, axis=0).max():
            curved = outline.placed(middles[element.nr, None])[0]
            point = min(_onto_balls(outline, curved), key=lambda moved: np.linalg.norm(moved - curved), default=curved)
        found[element.index] = Spot(
            element.index, onto_faces(outline.problem, point), outward / np.linalg.norm(outward)
        )
    return list(found.values())


def _onto_balls(outline: Outline, point: np.ndarray) -> list[np.ndarray]:
    found = []
    for ball in outline.balls:
        offset, moved = point[list(ball.axes)] - ball.centre, point.copy()
        moved[list(ball.axes)] = ball.centre + offset * ball.radius / (np.linalg.norm(offset) or 1)
        found.append(moved)
    return found


def simplices(mesh: Any) -> tuple[np.ndarray, np.ndarray]:
    """The vertices' coordinates, and each element's vertices."""
    elements = mesh.ngmesh.Elements2D() if mesh.dim == 2 else mesh.ngmesh.Elements3D()
    return np.array(mesh.ngmesh.Coordinates()), elements.NumPy()["nodes"][:, : mesh.dim + 1] - 1


def corners_of(mesh: Any) -> np.ndarray:
    """The vertices at which edges of a plane geometry end, where a solution may be singular."""
    return np.array([each.vertices[0].nr for each in mesh.Elements(ng.BBND)] if mesh.dim == 2 else [], int)


def split(mesh: Any, chosen: np.ndarray) -> None:
    mesh.SetRefinementFlags(chosen.tolist())
    for element in mesh.Elements(ng.BND) if mesh.dim == 3 else ():
        mesh.SetRefinementFlag(element, False)
    mesh.Refine()
