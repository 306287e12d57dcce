"""Predictions as aligned text, JSON lines, PSIPRED's ss2 and Parquet."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ray_fold.secondary.residues import STATES

if TYPE_CHECKING:
    from ray_fold.secondary.prediction import Prediction

LINE_RESIDUES = 60
ROW_GROUP_CHAINS = 1024


def as_text(prediction: "Prediction", explain: Sequence[int] = ()) -> str:
    """Sequence, structure and tenths of confidence in aligned blocks, then the steps of the explained residues."""
    tenths = (np.minimum(10 * prediction.confidence, 9).astype(np.uint8) + ord("0")).tobytes().decode()
    shares = ", ".join(f"{prediction.structure.count(state) / len(tenths):.0%} {state}" for state in STATES)
    lines = [f">{prediction.name}  length {len(tenths)}, {shares}  ({prediction.method})"]
    for start in range(0, len(tenths), LINE_RESIDUES):
        block = slice(start, start + LINE_RESIDUES)
        lines += [
            f"sequence   {start + 1:>6} {prediction.sequence[block]}",
            f"structure         {prediction.structure[block]}",
            f"confidence        {tenths[block]}",
            "",
        ]
    for position in explain:
        path = prediction.path(position)
        lines.append(f"{f'{prediction.sequence[position - 1]}{position}, after':<14}{'H':>7}{'E':>7}{'C':>7}")
        for step, row in path.items():
            lines.append(f"  {step:<12}{row[0]:7.3f}{row[1]:7.3f}{row[2]:7.3f}  {STATES[row.argmax()]}")
        lines.append("")
    return "\n".join(lines) + "\n"


def as_json(prediction: "Prediction", explain: Sequence[int] = ()) -> str:
    # It writes numbers several times faster than the standard library.
    from pydantic_core import to_json

    fields: dict[str, Any] = {
        "name": prediction.name,
        "method": prediction.method,
        "sequence": prediction.sequence,
        "structure": prediction.structure,
        "confidence": _rounded(prediction.confidence),
        "probabilities": dict(zip(STATES, _rounded(prediction.probabilities.T), strict=True)),
    }
    if explain:
        fields["steps"] = {
            position: {step: _rounded(row) for step, row in prediction.path(position).items()} for position in explain
        }
    return to_json(fields).decode() + "\n"


def as_ss2(prediction: "Prediction") -> str:
    """PSIPRED's vertical format, whose columns are coil, helix and strand. The chain's name follows the header."""
    rows = zip(itertools.count(1), prediction.sequence, prediction.structure, prediction.probabilities.tolist())
    lines = [
        f"{position:4} {residue} {state}  {coil:6.3f} {helix:6.3f} {strand:6.3f}\n"
        for position, residue, state, (helix, strand, coil) in rows
    ]
    return f"# PSIPRED VFORMAT (ray-fold {prediction.method}) {prediction.name}\n\n" + "".join(lines)


def write_parquet(predictions: Iterable["Prediction"], file: BinaryIO) -> None:
    """A row for each residue. `chain` counts the chains from 1, since names may repeat."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema(
        {"chain": pa.int64(), "name": pa.string(), "method": pa.string(), "position": pa.int32()}
        | {"residue": pa.string(), "structure": pa.string()}
        | dict.fromkeys(("confidence", "helix", "strand", "coil"), pa.float32())
    )
    waiting, first = iter(predictions), 1
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(itertools.islice(waiting, ROW_GROUP_CHAINS)):
            owners = np.repeat(np.arange(len(group)), [len(each.sequence) for each in group])
            columns = [
                first + owners,
                pa.array([each.name for each in group]).take(owners),
                pa.array([each.method for each in group]).take(owners),
                np.concatenate([np.arange(len(each.sequence)) + 1 for each in group]),
                list("".join(each.sequence for each in group)),
                list("".join(each.structure for each in group)),
                np.concatenate([each.confidence for each in group]),
                *np.concatenate([each.probabilities for each in group]).T,
            ]
            writer.write_table(pa.table(columns, schema=schema))
            first += len(group)


def _rounded(probabilities: np.ndarray) -> list[Any]:
    return probabilities.astype(float).round(4).tolist()
