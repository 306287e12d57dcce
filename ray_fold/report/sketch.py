"""A planar fold, drawn with characters."""

import itertools

import numpy as np

MOST_ROWS = 60


def sketch(sequence: str, coordinates: np.ndarray, on_lattice: bool, width: int) -> str | None:
    """The residues' letters joined by strokes, or None if they do not fit. The first residue is in lower case."""
    if not on_lattice:
        # Lay the fold's long axis along the lines of text.
        coordinates = (coordinates - coordinates.mean(axis=0)) @ np.linalg.eigh(np.cov(coordinates.T))[1][:, ::-1]
    # A character is about twice as tall as it is wide.
    columns, rows = (4, 2 / np.abs(np.diff(coordinates[:, 1])).max(initial=0.5)) if on_lattice else (6, 3)
    cells = np.rint((coordinates - coordinates.min(axis=0)) * (columns, rows)).astype(int)
    if cells[:, 0].max() >= width or cells[:, 1].max() >= MOST_ROWS:
        return None
    canvas = np.full(cells.max(axis=0) + 1, " ")
    for start, end in itertools.pairwise(cells):
        across, up = end - start
        slope = np.degrees(np.arctan2(2 * up, across)) % 180
        stroke = "-/|\\-"[int((slope + 22.5) // 45)]
        count = abs(across) if stroke == "-" else max(abs(up), abs(across) // 2)
        canvas[tuple(np.rint(np.linspace(start, end, count + 1)).astype(int).T)] = stroke
    canvas[tuple(cells.T)] = [sequence[0].lower(), *sequence[1:]]
    return "\n".join("".join(line).rstrip() for line in canvas.T[::-1])
