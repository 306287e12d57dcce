"""The schema of each table. Within a format version, columns may be added but never changed or removed."""

import pyarrow as pa

FORMAT_VERSION = 1
VERSION_KEY = b"ray_fold.format_version"

_TEXT, _INTEGER, _REAL = pa.string(), pa.int64(), pa.float64()
_POINTS = pa.list_(pa.list_(_REAL))


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns, metadata={VERSION_KEY: str(FORMAT_VERSION)})


TABLES = {
    "runs": _schema(
        run_id=_TEXT,
        name=_TEXT,
        model=_TEXT,
        sequence=_TEXT,
        energy=_REAL,
        coordinates=_POINTS,
        best_known=_REAL,
        best_known_status=_TEXT,
        proven_optimal=pa.bool_(),
        seed=_INTEGER,
        islands=_TEXT,
        topology=_TEXT,
        parameters=_TEXT,
        target=_REAL,
        stop=_TEXT,
        epochs=_INTEGER,
        evaluations=_INTEGER,
        wall_seconds=_REAL,
        cpu_seconds=_REAL,
        workers=_INTEGER,
        experiment=_TEXT,
        solver=_TEXT,
        finished=pa.timestamp("ms", "UTC"),
        versions=_TEXT,
        cpu=_TEXT,
    ),
    "trace": _schema(
        run_id=_TEXT,
        island=_INTEGER,
        algorithm=_TEXT,
        epoch=_INTEGER,
        evaluations=_INTEGER,
        cpu_seconds=_REAL,
        energy=_REAL,
    ),
    "elites": _schema(
        run_id=_TEXT,
        rank=_INTEGER,
        energy=_REAL,
        coordinates=_POINTS,
        island=_INTEGER,
        algorithm=_TEXT,
        epoch=_INTEGER,
    ),
    "migrations": _schema(
        run_id=_TEXT,
        epoch=_INTEGER,
        source=_INTEGER,
        destination=_INTEGER,
        source_algorithm=_TEXT,
        destination_algorithm=_TEXT,
        energy=_REAL,
    ),
    "thermo": _schema(
        run_id=_TEXT,
        name=_TEXT,
        model=_TEXT,
        sequence=_TEXT,
        algorithm=_TEXT,
        seed=_INTEGER,
        epochs=_INTEGER,
        converged=pa.bool_(),
        temperature=_REAL,
        mean_energy=_REAL,
        mean_energy_error=_REAL,
        heat_capacity=_REAL,
        heat_capacity_error=_REAL,
    ),
    "density": _schema(run_id=_TEXT, energy=_REAL, log_density=_REAL, log_density_error=_REAL),
    "checkpoints": _schema(run_id=_TEXT, part=_INTEGER, content=pa.large_binary()),
}
