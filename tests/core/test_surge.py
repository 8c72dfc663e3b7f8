"""The clips' own surge along a path."""

import numpy as np
import pytest
from blendspace.core.paths.following import with_surge


@pytest.mark.parametrize("phase", np.linspace(0, 2 * np.pi, 8, endpoint=False))
def test_a_path_begins_and_ends_without_a_hitch(phase):
    steps = 0.02 * (1 + 0.3 * np.sin(phase + np.arange(300) * 2 * np.pi / 60))
    along = with_surge(np.linspace(0, 6, 301), steps, 60)
    assert along[[0, -1]] == pytest.approx([0, 6]) and np.ptp(np.diff(along[60:-60])) > 0.008
    assert np.abs(np.diff(along, 2)).max() < 2 * np.abs(np.diff(steps)).max()
