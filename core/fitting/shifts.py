"""Moving an engine's points off their clips' own places, so that its error is shared between the two sides of zero.

Between two clips the longer one counts for more than its weight, so the error there has one sign. This halves it.
"""

from __future__ import annotations

import numpy as np

_ROUNDS = 8
_HEEDED = 0.3, 2.0  # Of the limit. Between these, a larger error counts for more than its square.
_STIFFNESS = 0.02  # Keeps a point in place that hardly any probe depends on.


def shifts(weights: np.ndarray, errors: np.ndarray, limits: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the (points,) moves along one axis that take most from the largest of the probes' (probes,) `errors`.

    `weights` are (probes, points). Points with the same number in `groups` move together, and those with -1 stay.
    """
    members = (groups[:, None] == np.unique(groups[groups >= 0])).astype(float)
    effect, over = weights @ members / limits[:, None], errors / limits
    stiffness = np.diag(_STIFFNESS * (np.square(effect).sum(axis=0) + np.median(limits) ** -2))
    moves = np.zeros(members.shape[1])
    for done in range(_ROUNDS):
        heeded = effect.T * np.clip(np.abs(over - effect @ moves), *_HEEDED) ** 3
        moves += (np.linalg.solve(heeded @ effect + stiffness, heeded @ over) - moves) / (1 + done / 2)
    return members @ moves
