import numpy as np
import pytest
from scipy.integrate import quad

import ray_fold
from ray_fold.algorithms.smoothing_kernels import smoothed
from ray_fold.models.problem import Chain

WIDTH, TEMPERATURE, SPACING = 0.25, 0.7, 0.005
GRID = np.arange(0, 8, SPACING)


def rugged(x):
    return 0.3 * (x - 4) ** 2 + np.cos(5 * x)


def gaussian_mean(function, x):
    return (
        quad(lambda y: function(y) * np.exp(-0.5 * ((x - y) / WIDTH) ** 2), x - 2, x + 2)[0]
        / WIDTH
        / np.sqrt(2 * np.pi)
    )


HALF_BOX = np.sqrt(3) * WIDTH
INTEGRALS = {
    "gaussian": lambda x: gaussian_mean(rugged, x),
    "bad-derivative": lambda x: quad(rugged, x - HALF_BOX, x + HALF_BOX)[0] / (2 * HALF_BOX),
    "shalloway": lambda x: -TEMPERATURE * np.log(gaussian_mean(lambda y: np.exp(-rugged(y) / TEMPERATURE), x)),
}


@pytest.mark.parametrize("kernel", INTEGRALS)
def test_each_kernel_agrees_with_numerical_integration(kernel):
    values = smoothed(rugged(GRID), SPACING, kernel, WIDTH, TEMPERATURE)
    inside = slice(400, 1200, 37)
    np.testing.assert_allclose(values[inside], [INTEGRALS[kernel](x) for x in GRID[inside]], atol=1e-4)


def test_the_bad_derivative_is_the_slope_under_the_box():
    slopes = np.gradient(smoothed(rugged(GRID), SPACING, "bad-derivative", WIDTH, TEMPERATURE), SPACING)
    expected = (rugged(GRID + HALF_BOX) - rugged(GRID - HALF_BOX)) / (2 * HALF_BOX)
    np.testing.assert_allclose(slopes[400:1200], expected[400:1200], atol=1e-3)


@pytest.mark.parametrize("preset", ["strong", "paper"])
@pytest.mark.parametrize("algorithm", ["smoothing", "les"])
def test_it_goes_lower_than_quenching_blind_folds_at_equal_cost(tmp_path, algorithm, preset):
    options = {
        "islands": algorithm,
        "set": f"{algorithm}.preset={preset}",
        "epochs": 52,
        "workers": 1,
        "store": tmp_path,
    }
    found, quenched = [], []
    for seed in range(6):
        result = ray_fold.fold("fib21", seed=seed, **options)
        model, random, lowest = Chain("fib21", "ab2d", result.sequence).build(), np.random.default_rng(seed), np.inf
        while model.meter.evaluations < result.evaluations or model.meter.work < 130_000_000:
            lowest = min(lowest, model.relax(model.blind(64, random), random).energies.min())
        found.append(result.energy)
        quenched.append(lowest)
    assert np.mean(found) < np.mean(quenched) - 0.1
