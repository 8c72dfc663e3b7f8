"""Taking out the samples that are missed least, to make room for better ones."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .fit_error import Errors, FitJudge
from .samples import BlendSample

_TRIALS = 3  # Each tries up to a quarter of the samples.


def pruned(judge: FitJudge, samples: list[BlendSample], most: int, whole_rows: bool) -> list[BlendSample]:
    """Return no more than `most` of the `samples`, if enough may go. Examples, idles and those beside them stay."""
    while len(samples) > most:
        errors = judge.errors(samples)
        stays = np.array([sample.is_fixed or sample.beside_idle for sample in samples])
        options = list(_losses(judge, samples, errors, np.where(stays, -1, np.arange(len(samples)))))
        if whole_rows and judge.engine.in_rows:
            rows = judge.engine.rows_of(samples)
            options += _losses(judge, samples, errors, np.where(np.isin(rows, rows[stays]), -1, rows))
        if not options:
            break
        goes = min(options, key=lambda option: option[0])[1]
        samples = [sample for sample, gone in zip(samples, goes, strict=True) if not gone]
    return samples


def _losses(
    judge: FitJudge, samples: list[BlendSample], errors: Errors, groups: np.ndarray
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield the rise in cost, for each sample, if one of the numbered `groups` goes, and (samples,) which those are.

    Groups that never play at one probe are tried together.
    """
    corners, count = groups[errors.mix.corners], len(samples) + 1
    meet = np.zeros((count, count), bool)
    meet[corners[:, None], corners] = True
    shares = np.bincount(groups % count, errors.mix.total(np.cbrt(errors.costs), len(samples)), count)
    waiting = sorted(set(groups.tolist()) - {-1}, key=shares.__getitem__)
    for _ in range(_TRIALS):
        taken: list[int] = []
        for group in waiting:
            taken += [group] * (not meet[group, taken].any())
        left = [sample for sample, group in zip(samples, groups.tolist(), strict=True) if group not in taken]
        rise = judge.errors(left).costs - errors.costs if taken else 0 * errors.costs
        for group in taken:
            waiting.remove(group)
            yield rise[(corners == group).any(axis=0)].sum() / (groups == group).sum(), groups == group
