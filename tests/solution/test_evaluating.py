import os
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import HEAT
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import TRUST, random_checkpoint

from pinnsweep import ExtrapolationWarning
from pinnsweep.api.model import Model
from pinnsweep.engine.kernel.circular import quick_function
from pinnsweep.solution.chunks import CHUNK
from pinnsweep.solution.network import Network

SOURCE = HEAT | {"ansatz": "sin(pi*x) + t*x*(1 - x)*N"}


@settings(max_examples=25)
@given(st.integers(1, 30), st.integers(1, 3), st.sampled_from([1, 31, 32, 33, 100, CHUNK + 1]), st.booleans())
def test_any_network_at_any_count_of_points_agrees_with_autograd(width, depth, count, has_bias):
    model = Model(random_checkpoint(SOURCE, width, depth, features="fourier", output_bias=has_bias))
    x, t = np.random.default_rng(count).random((2, count))
    points = torch.tensor(np.column_stack([x, t]), requires_grad=True)
    u = model.to_torch()(points)[:, 0]
    (slopes,) = torch.autograd.grad(u.sum(), points)
    for expression, expected in (("u", u), ("u_t", slopes[:, 1])):
        np.testing.assert_allclose(model.evaluate(expression, x=x, t=t), expected.detach(), atol=1e-12)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_the_quick_functions_are_numpys_but_for_rounding(name):
    x = np.r_[np.random.default_rng(0).uniform(-1, 1, 1001) * np.geomspace(1e-20, 1e20, 1001), np.pi * np.arange(9) / 2]
    x = np.r_[x, np.nan, 0][::-1]
    np.testing.assert_allclose(quick_function(name)(x), getattr(np, name)(x), rtol=1e-15)


def test_a_field_at_another_time_is_another_windows():
    model, t = Model(random_checkpoint(SOURCE, ends=(0.5, 1.2))), np.array([1.5, 0.1, 0.7])
    parts = model.evaluate("u", x=0.3, t=t), model.evaluate("u_t", x=0.3, t=1), model.evaluate("u", x=0.6, t=t)
    assert model.evaluate("u + u_t(x, 1)", x=0.3, t=t) == pytest.approx(parts[0] + parts[1], rel=1e-13)
    assert model.evaluate("u*u(0.6, t)", x=0.3, t=t) == pytest.approx(parts[0] * parts[2], rel=1e-13)


def test_threads_change_no_bit_and_keep_to_their_limit(monkeypatch):
    model, used, evaluate = Model(random_checkpoint(SOURCE, ends=(0.5, 1.2))), set(), Network.evaluate
    monkeypatch.setattr(Network, "evaluate", lambda *given: used.add(threading.get_ident()) or evaluate(*given))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    x, t, found = np.linspace(0, 1, 401), np.linspace(0, 2, 500)[:, None], []
    for limit in (3, 1):  # Threads first, so that they meet at what is not compiled yet.
        monkeypatch.setenv("OMP_NUM_THREADS", str(limit))
        used.clear()
        found.append(model.evaluate("u_t - u_xx", x=x, t=t))
        assert min(limit, 2) <= len(used) <= limit
    assert used == {threading.get_ident()} and np.array_equal(*found)
    assert found[0][-1, 7] == model.evaluate("u_t - u_xx", x=x[7], t=2)


def test_memory_is_the_results_and_one_chunks():
    model, x = Model(replace(random_checkpoint(SOURCE), trust=TRUST)), np.linspace(0, 1, 10**7 // 2)
    model.evaluate("u", x=0, t=0)
    tracemalloc.start()
    model.evaluate("u", x=x, t=2.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * x.nbytes


def test_points_beyond_the_range_are_counted_over_all_chunks():
    model, t = Model(replace(random_checkpoint(SOURCE), trust=TRUST)), np.linspace(-1, 3, 3 * CHUNK)
    t[CHUNK] = np.nan
    with pytest.warns(ExtrapolationWarning, match=f"^{((t < 0) | (t > 2.25)).sum()} of {len(t)} points") as caught:
        model.evaluate("u", x=0.5, t=t)
    assert [each.filename for each in caught] == [__file__]
