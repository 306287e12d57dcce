"""Secondary structure as a figure: a track of probabilities for each chain, and the steps of chosen residues."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ray_fold.errors import InputError

NAMES = {"H": "helix", "E": "strand", "C": "coil"}
COLOURS = ("#d1495b", "#edae49", "#d0d7de")
MOST_PANELS = 40
MOST_LETTERS = 130
MOST_COLUMNS = 2000


class Predicted(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def sequence(self) -> str: ...
    @property
    def structure(self) -> str: ...
    @property
    def probabilities(self) -> np.ndarray: ...
    def path(self, position: int) -> Mapping[str, np.ndarray]: ...


class ShownFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has drawn something."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def secondary_figure(predictions: Sequence[Predicted], explain: Sequence[int] = ()) -> Figure:
    panels = len(predictions) * (1 + len(explain))
    if panels > MOST_PANELS:
        raise InputError(f"A picture holds at most {MOST_PANELS} chains and explained residues. Give it fewer.")
    height = 0.4 + 1.9 * panels
    figure = ShownFigure(figsize=(11, height), dpi=150, layout="constrained")
    axes = iter(figure.subplots(panels, squeeze=False).flat)
    for prediction in predictions:
        _draw_chain(next(axes), prediction)
        for position in explain:
            _draw_steps(next(axes), prediction, position)
    keys = [Patch(color=colour, label=f"{state}, {NAMES[state]}") for state, colour in zip(NAMES, COLOURS, strict=True)]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _draw_chain(axes: Any, prediction: Predicted) -> None:
    """Stacked probabilities, under a bar of the predicted states. A very long chain is averaged in columns."""
    length = len(prediction.sequence)
    edges = np.linspace(0, length, min(length, MOST_COLUMNS) + 1).round().astype(int)
    shares = np.add.reduceat(prediction.probabilities, edges[:-1]) / np.diff(edges)[:, None]
    axes.stackplot(edges + 0.5, np.vstack([shares, shares[-1]]).T, colors=COLOURS, step="post", linewidth=0)
    states = [[list(NAMES).index(state) for state in prediction.structure]]
    bar = (0.5, length + 0.5, 1.05, 1.22)
    axes.imshow(states, ListedColormap(COLOURS), vmin=0, vmax=2, extent=bar, aspect="auto", interpolation="nearest")
    if length <= MOST_LETTERS:
        for position, letter in enumerate(prediction.sequence, start=1):
            axes.text(position, 1.13, letter, ha="center", va="center", family="monospace", size=7)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlim=bar[:2], ylim=(0, bar[3]))
    _label(axes, prediction.name)


def _draw_steps(axes: Any, prediction: Predicted, position: int) -> None:
    path = prediction.path(position)
    for probabilities, colour in zip(np.array(list(path.values())).T, COLOURS, strict=True):
        axes.plot(list(path), probabilities, "o-", color=colour, markeredgecolor="0.4", markeredgewidth=0.5)
    axes.tick_params(axis="x", labelsize=7, labelrotation=20)
    axes.set_ylim(-0.04, 1.04)
    _label(axes, f"{prediction.name}: {prediction.sequence[position - 1]}{position}, step by step")


def _label(axes: Any, title: str) -> None:
    axes.set_title(title, loc="left", size=10, parse_math=False)
    axes.set(yticks=[0, 0.5, 1], ylabel="probability")
    axes.spines[["top", "right"]].set_visible(False)
