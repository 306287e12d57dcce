"""Three ways to smooth a function of one variable, given at evenly spaced points and mirrored at both ends."""

from typing import Literal

import numpy as np

Kernel = Literal["gaussian", "bad-derivative", "shalloway"]


def smoothed(values: np.ndarray, spacing: float, kernel: Kernel, width: float, temperature: float) -> np.ndarray:
    """The function under a kernel whose standard deviation is `width`.

    `gaussian` is diffusion. `bad-derivative` (Straub) is a box, so the result's slope is a wide finite difference.
    `shalloway` diffuses exp(−f / T) instead of f, and so is untroubled by an infinite core.
    """
    reach = int(6 * width / spacing) + 1
    offsets = np.arange(-reach, reach + 1) * spacing
    if kernel == "bad-derivative":
        weights = np.clip((np.sqrt(3) * width - np.abs(offsets)) / spacing + 0.5, 0, 1)
    else:
        weights = np.exp(-0.5 * (offsets / width) ** 2)

    def average(samples: np.ndarray) -> np.ndarray:
        return np.convolve(np.pad(samples, reach, "reflect"), weights / weights.sum(), "valid")

    if kernel != "shalloway":
        return average(values)
    lowest = values.min()
    return lowest - temperature * np.log(average(np.exp((lowest - values) / temperature)) + 1e-30)
