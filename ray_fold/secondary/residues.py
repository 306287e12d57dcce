"""Amino acids as numbers: the input sets that describe a residue."""

import string

import numpy as np

STATES = "HEC"
"""Helix, strand and coil: the order of every row of probabilities."""

# Chou and Fasman's (1978) propensities for helix, sheet and turn, and their frequencies at a turn's four places,
# from AAindex; Kyte and Doolittle's hydropathy; heavy atoms in the side chain.
_MEASURED = {
    "A": (1.42, 0.83, 0.66, 0.060, 0.076, 0.035, 0.058, 1.8, 1),
    "C": (0.70, 1.19, 1.19, 0.149, 0.053, 0.117, 0.128, 2.5, 2),
    "D": (1.01, 0.54, 1.46, 0.147, 0.110, 0.179, 0.081, -3.5, 4),
    "E": (1.51, 0.37, 0.74, 0.056, 0.060, 0.077, 0.064, -3.5, 5),
    "F": (1.13, 1.38, 0.60, 0.059, 0.041, 0.065, 0.065, 2.8, 7),
    "G": (0.57, 0.75, 1.56, 0.102, 0.085, 0.190, 0.152, -0.4, 0),
    "H": (1.00, 0.87, 0.95, 0.140, 0.047, 0.093, 0.054, -3.2, 6),
    "I": (1.08, 1.60, 0.47, 0.043, 0.034, 0.013, 0.056, 4.5, 4),
    "K": (1.16, 0.74, 1.01, 0.055, 0.115, 0.072, 0.095, -3.9, 5),
    "L": (1.21, 1.30, 0.59, 0.061, 0.025, 0.036, 0.070, 3.8, 4),
    "M": (1.45, 1.05, 0.60, 0.068, 0.082, 0.014, 0.055, 1.9, 4),
    "N": (0.67, 0.89, 1.56, 0.161, 0.083, 0.191, 0.091, -3.5, 4),
    "P": (0.57, 0.55, 1.52, 0.102, 0.301, 0.034, 0.068, -1.6, 3),
    "Q": (1.11, 1.10, 0.98, 0.074, 0.098, 0.037, 0.098, -3.5, 5),
    "R": (0.98, 0.93, 0.95, 0.070, 0.106, 0.099, 0.085, -4.5, 7),
    "S": (0.77, 0.75, 1.43, 0.120, 0.139, 0.125, 0.106, -0.8, 2),
    "T": (0.83, 1.19, 0.96, 0.086, 0.108, 0.065, 0.079, -0.7, 3),
    "V": (1.06, 1.70, 0.50, 0.062, 0.048, 0.028, 0.053, 4.2, 3),
    "W": (1.08, 1.37, 0.96, 0.077, 0.013, 0.064, 0.167, -0.9, 10),
    "Y": (0.69, 1.47, 1.14, 0.082, 0.065, 0.114, 0.125, -1.3, 8),
}
AMINO_ACIDS = "".join(_MEASURED)
_STANDS_FOR = {"B": "DN", "Z": "EQ", "J": "IL", "U": "C", "O": "K", "X": AMINO_ACIDS}

UNKNOWN = string.ascii_uppercase.index("X")
OUTSIDE = 26
"""The code of a place beyond a chain's ends. A letter's code is its place in the alphabet."""

COMPOSITION_RADIUS = 100
COMPOSITION_SIZE = len(AMINO_ACIDS) + 1


def _members(group: str) -> np.ndarray:
    return np.array([acid in group for acid in AMINO_ACIDS], dtype=float)


def _shares() -> np.ndarray:
    """For each code, how much of each amino acid it is."""
    members = np.array([_members(_STANDS_FOR.get(letter, letter)) for letter in string.ascii_uppercase])
    return np.vstack([members / members.sum(axis=1, keepdims=True), _members("")])


def _properties() -> np.ndarray:
    """For each amino acid, standardised: propensities, hydropathy, size, charge, rings and beta branches."""
    measured = np.array(list(_MEASURED.values()))[:, [0, 1, 2, 7, 8]]
    columns = np.column_stack([measured, _members("KR") - _members("DE"), _members("FHWY"), _members("ITV")])
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


# Each of these has a row for each code.
IDENTITY = _shares().astype(np.float32)
PROPERTIES = (_shares() @ _properties()).astype(np.float32)
PROPENSITIES, TURN_FREQUENCIES, _ = np.hsplit(_shares() @ np.array(list(_MEASURED.values())), [3, 7])


def encode(sequence: str) -> np.ndarray:
    """The codes of upper-case letters."""
    return np.frombuffer(sequence.encode(), dtype=np.uint8) - ord("A")


def composition(codes: np.ndarray) -> np.ndarray:
    """Around each place in rows of codes: each amino acid's excess share, and how much chain there is."""
    length = codes.shape[1]
    totals = np.zeros((len(codes), length + 1, COMPOSITION_SIZE))
    totals[:, 1:, :-1], totals[:, 1:, -1] = IDENTITY[codes], codes != OUTSIDE
    np.cumsum(totals, axis=1, out=totals)
    places = np.arange(length)
    ends, starts = np.minimum(places + COMPOSITION_RADIUS + 1, length), np.maximum(places - COMPOSITION_RADIUS, 0)
    counts = (totals[:, ends] - totals[:, starts]).astype(np.float32)
    # One imagined residue of each kind keeps a short peptide's shares from being extreme.
    size = counts[..., -1:] + len(AMINO_ACIDS)
    described = ((counts + 1) / size - 1 / len(AMINO_ACIDS)) * 10
    described[..., -1:] = np.log(size / 170)
    return described


def spell(states: np.ndarray) -> str:
    """Indices into STATES as letters."""
    return np.frombuffer(STATES.encode(), dtype=np.uint8)[states].tobytes().decode()
