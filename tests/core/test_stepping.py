"""The toes' way through a gap, whatever its ends."""

import numpy as np
from blendspace.core.inbetween.toe_paths import End, toe_goals


def test_toes_start_and_end_on_their_keys_whatever_the_gap():
    random = np.random.default_rng(0)
    for _ in range(1500):
        fps, feet = random.choice([8, 24, 120]), random.choice([2, 4])
        frames = max(round(fps * random.uniform(0, 2.5)), 2)
        hips = np.linspace([0, 0, 1], [*random.normal(0, random.choice([0, 0.3, 2]), 2), 1], frames + 1)
        ends = []
        for at in hips[[0, -1]]:
            places = at * [1, 1, 0] + random.normal(0, 0.3, (feet, 3)) * [1, 1, 0]
            places[:, 2] = random.choice([0, 0, 0.2], feet)
            velocities = random.normal(0, 3 / fps, (feet, 3)) * random.integers(0, 2, (feet, 1))
            ends.append(End(places, velocities if random.random() < 0.7 else None, places[:, 2].min()))
        toes = np.linspace(ends[0].places, ends[1].places, frames + 1)
        with np.errstate(all="raise"):
            goals, _ = toe_goals(toes, hips, random.choice([0, 0.5, -3]), *ends, 1.8, fps)
        assert np.abs(goals - toes)[[0, -1]].max() < 1e-9 and goals[..., 2].min() > -1e-9
