import pytest

from pinnsweep.errors import InputError
from pinnsweep.geometry.shapes import Ball, Block, Polygon


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        (((0, 0), (1, 1), (0, 0)), "three distinct corners"),
        (((0, 0), (1, 1), (3, 3)), "no area"),
        (((0, 0), (0, 1), (0, 3)), "no area"),
        (((0, 0), (1, 1), (1, 0), (0, 1)), r"edge 1 from \(0, 0\) to \(1, 1\) meets edge 3 from \(1, 0\) to \(0, 1\)"),
        (((0, 0), (2, 0), (2, 2), (1, 0), (0, 2)), "crosses itself"),
        (((0, 0), (2, 0), (1, 0), (1, 1)), "crosses itself"),
        (((0, 0), (1, 0), (0, float("nan"))), "finite"),
    ],
)
def test_a_bad_polygon_is_refused_with_its_cause(corners, cause):
    with pytest.raises(InputError, match=cause):
        Polygon((0, 1), corners)


def test_a_bad_ball_or_block_is_refused():
    with pytest.raises(InputError, match="radius must be positive"):
        Ball((0, 1), (0, 0), 0)
    with pytest.raises(InputError, match="from low to high"):
        Block((0,), ((1, 1),))


def test_equal_shapes_print_alike():
    assert repr(Ball((0, 1), (0, 1), 2)) == repr(Ball((0, 1), (-0.0, 1.0), 2.0))
    assert Polygon((0, 1), ((0, 0), (1, 0), (0, 1), (0, 0))) == Polygon((0, 1), ((0, 0), (1, 0), (0, 1)))
