"""Smoothing is a weighted polynomial fit at every frame, however long the signal is."""

import numpy as np
import pytest
from blendspace.core.maths.smoothing import smooth


@pytest.mark.parametrize("count", [12, 76, 77, 300])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_each_frame_is_that_of_its_own_fit(count, degree):
    values, sigma, reach = np.random.default_rng(0).normal(size=(count, 2)), 2.2, 9
    expected = []
    for frame in range(count):
        near = np.arange(max(frame - reach, 0), min(frame + reach + 1, count))
        weights = np.exp(-(((near - frame) / sigma) ** 2) / 4)  # Of residuals, before they are squared.
        expected.append(np.polyfit(near - frame, values[near], degree, w=weights)[-1])
    np.testing.assert_allclose(smooth(values, sigma, degree), expected, atol=1e-9)
