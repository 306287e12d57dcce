"""Folds as figures."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ray_fold.models.registry import MODELS

COLOURS = ("#d1495b", "#3a7ca5")
"""Hydrophobic and polar, apart also in grey and to colour-blind eyes."""


def fold_figure(title: str, model: str, sequence: str, coordinates: np.ndarray) -> Figure:
    figure = Figure(figsize=(5, 5), dpi=150, layout="constrained")
    axes = figure.add_subplot(projection="3d" if coordinates.shape[1] == 3 else None)
    draw_fold(axes, model, sequence, coordinates)
    axes.set_title(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def draw_fold(axes: Any, model: str, sequence: str, coordinates: np.ndarray, scale: float = 1.0) -> None:
    bond = np.linalg.norm(coordinates[1] - coordinates[0])
    size = min(200 * scale / (np.ptp(coordinates, axis=0).max() / bond + 1) / coordinates.shape[1] * 0.9, 24 * scale)
    axes.plot(*coordinates.T, color="0.3", linewidth=max(size / 7, 0.5), zorder=1)
    kinds = np.array(list(sequence))
    for letter, colour, meaning in zip(MODELS[model].letters, COLOURS, ("hydrophobic", "polar"), strict=True):
        points = coordinates[kinds == letter].T
        axes.scatter(*points, s=size**2, color=colour, edgecolors="white", zorder=2, label=f"{letter}, {meaning}")
    axes.scatter(
        *coordinates[:1].T, s=size**2, facecolors="none", edgecolors="black", linewidths=1.5, zorder=3, label="first"
    )
    axes.margins(0.08)
    axes.set_aspect("equal")
    axes.set_axis_off()


def svg_image(figure: Figure) -> str:
    """An HTML image that carries the figure with it."""
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return f'<img alt="" src="data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}">'
