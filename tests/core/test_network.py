import json

import numpy as np
import pytest
from blendspace.core import BlendSpaceError, fit_solver
from blendspace.core.base.progress import finish
from blendspace.core.solvers.network import is_trained_for, training
from blendspace.core.solvers.network_model import Task
from blendspace.core.solvers.options import Options
from pytest import approx

POINTS = np.random.default_rng(0).uniform(size=(7, 2))
QUERIES = np.random.default_rng(1).uniform(-1, 2, (30, 2))


@pytest.fixture(scope="module")
def network():
    return fit_solver(POINTS, "network", steps=100)


def test_stored_text_gives_the_same_weights_in_any_order_without_training(network):
    loaded = fit_solver(POINTS[::-1], "network", trained=network.stored(), progress=pytest.fail)
    assert np.array_equal(loaded.weights(QUERIES)[:, ::-1], network.weights(QUERIES))
    assert network.stored().isascii()
    assert len(network.stored()) < 20_000


def test_training_in_slices_gives_the_same_network(network):
    reports = []
    assert finish(training(POINTS, Options(steps=100)), lambda _, *done: reports.append(done)) == network.stored()
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 100), (100, 100))


def test_an_exception_from_progress_cancels():
    def cancel(_, done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit_solver(POINTS, "network", steps=10**9, progress=cancel)


def test_a_network_goes_stale_when_examples_move_but_not_from_rounding(network):
    text, moved = network.stored(), POINTS + 0.001 * np.eye(7, 2)
    assert is_trained_for(text, POINTS.astype(np.float32), Options())
    assert not is_trained_for(text, moved, Options())
    assert not is_trained_for(text, POINTS[1:], Options())
    assert not is_trained_for(text, POINTS, Options(projection="manhattan"))
    assert not is_trained_for("", POINTS, Options())
    with pytest.raises(BlendSpaceError, match="have moved"):
        fit_solver(moved, "network", trained=text)


def test_damaged_text_is_refused(network):
    good = json.loads(network.stored())
    changes = [{"version": 2}, {"parameters": "AAAA"}, {"parameters": "AAA="}, {"parameters": 3}, {"points": [[None]]}]
    for text in ["{", "[]", "null", "{}", *(json.dumps(good | change) for change in changes)]:
        assert not is_trained_for(text, POINTS, Options())
        with pytest.raises(BlendSpaceError, match="Train it again"):
            fit_solver(POINTS, "network", trained=text)


def test_the_gradient_is_that_of_the_articles_four_losses():
    task = Task(POINTS, Options())
    goals = np.vstack([task.points, task.goals(QUERIES)])
    raw, nudge = np.random.default_rng(2).normal(0.4, 0.3, (2, len(goals), 7))

    def loss(weights):
        clamped = weights.clip(0) / weights.clip(0).sum(axis=1, keepdims=True)
        return (
            np.abs(weights[:7] - np.eye(7)).clip(0.02).mean()
            + 0.01 * np.abs(weights.sum(axis=1) - 1).mean()
            + 0.01 * np.abs(weights.clip(None, 0)).mean()
            + 0.1 * np.sqrt(np.square(clamped @ task.points - goals).sum(axis=1) + 1e-4).mean()
        )

    raw[:7][np.abs(raw[:7] - np.eye(7)) < 0.03] += 0.1  # Off the rounded corner of the first loss.
    expected = (loss(raw + 1e-7 * nudge) - loss(raw - 1e-7 * nudge)) / 2e-7
    assert (task.slopes(raw, goals) * nudge).sum() == approx(expected, rel=1e-5)


@pytest.mark.parametrize(("projection", "expected"), [("euclidean", [1.4, 0.3]), ("manhattan", [1.6, 0.2])])
def test_the_projection_decides_where_an_outside_query_lands(projection, expected):
    points = np.array([[0, 0], [2, 0], [0, 1]])
    solver = fit_solver(points, "network", projection=projection, steps=800)
    assert solver.weights([1.6, 0.7]) @ points == approx(expected, abs=0.06)


def test_the_angular_projection_wraps_a_raw_angle():
    angles = np.array([[-150.0], [-60], [60], [150]])
    solver = fit_solver(angles, "network", projection="angular", periods=(360,), steps=400)
    assert solver.weights([180]) == approx(solver.weights([-180]))
    asked = np.arange(-180.0, 180, 10)[:, None]
    mixed = solver.weights(asked) @ np.exp(1j * np.radians(angles))
    assert np.abs(np.angle(mixed / np.exp(1j * np.radians(asked)), deg=True)).max() < 4


def test_the_angular_projection_keeps_the_direction_in_a_plane():
    points, query = np.array([[0, 0], [3, 0], [0, 1], [-1, 0], [0, -1]]), np.array([2.0, 2.0])
    mixes = [
        fit_solver(points, "network", projection=projection, plane=(0, 1), steps=800).weights(query) @ points
        for projection in ("angular", "euclidean")
    ]
    angular, euclidean = (np.degrees(np.arctan2(y, x)) for x, y in mixes)
    assert angular == approx(45, abs=5)
    assert euclidean < 30
