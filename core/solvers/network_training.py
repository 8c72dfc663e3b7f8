"""Training a network with AdamW: seeded, and for a fixed number of steps."""

from __future__ import annotations

import numpy as np

from ..base.progress import Steps
from .network_model import HIDDEN, Task, forward

_LABEL = "Training the network"
_BATCH = 256
_POOL = 64  # Batches of queries, made once: their distances would otherwise cost more than the steps.
_RATE = 4e-3
_DECAY = 0.4  # Draws the network back towards the distance matrix, whose weights are smoother.
_WORK = 1e6  # Parameters times steps between reports, which is about 50 ms.


def descend(task: Task, points: np.ndarray, steps: int) -> Steps[np.ndarray]:
    """Return the flat parameters. `points` are the task's, as they were given."""
    rng = np.random.default_rng(0)
    parameters, gradient, momentum, energy = np.zeros((4, task.size), np.float32)
    layers, slopes = task.layers(parameters), task.layers(gradient)
    layers[0][:] = rng.normal(0, 1.0, layers[0].shape)
    layers[2][:] = rng.normal(0, HIDDEN**-0.5, layers[2].shape)
    batches: list[tuple[np.ndarray, np.ndarray]] = []
    between = max(1, int(_WORK / task.size * (_BATCH + 25) / (_BATCH + len(points))))
    for step in range(steps):
        if step % (between if step >= _POOL else max(1, between // 4)) == 0:
            yield _LABEL, step, steps
        if step < _POOL:
            goals = np.vstack([task.points, task.goals(_queries(points, rng))])
            batches.append((goals.astype(np.float32), task.inputs(goals).astype(np.float32)))
        goals, inputs = batches[step % _POOL]
        first, second, raw = forward(layers, inputs)
        back = task.slopes(raw, goals)
        for index, below in ((4, second), (2, first), (0, inputs)):
            slopes[index][:], slopes[index + 1][:] = below.T @ back, back.sum(axis=0)
            if index:
                back = back @ layers[index].T * (below > 0)
        # The tiny terms keep idle parameters' averages from decaying into denormal numbers, which are slow.
        momentum += 0.1 * (gradient - momentum + 1e-20)
        energy += 0.01 * (np.square(gradient) - energy + 1e-20)
        rate = _RATE * min(1.0, (step + 1) / 100) * (1 - step / steps)
        parameters -= rate * (momentum / (np.sqrt(energy) + 1e-9) + _DECAY * parameters)
    yield _LABEL, steps, steps
    return parameters


def _queries(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a batch: half are mixes of three points, since in many dimensions a box all but misses the hull."""
    trios = points[rng.integers(len(points), size=(_BATCH // 2, 3))]
    mixes = np.einsum("bk,bkd->bd", rng.dirichlet(np.ones(3), len(trios)), trios)
    low, high = points.min(axis=0), points.max(axis=0)
    reach = np.maximum(high - low, 0.25 * (high - low).max()) / 2
    sizes = np.repeat([1.2, 4.0], [_BATCH * 3 // 8, _BATCH // 8])[:, None]
    return np.vstack([mixes, (low + high) / 2 + sizes * reach * rng.uniform(-1, 1, (len(sizes), len(low)))])
