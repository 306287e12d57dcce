"""What many runs cost besides their searches: keeping two workers busy, and loading and reporting a large store."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import ray_fold
from ray_fold.store.batches import FULL_BYTES
from ray_fold.store.store import Store

SOLVERS = {"default": {}, "ants": {"algorithm": "aco"}, "fish": {"algorithm": "afsa"}, "genes": {"algorithm": "ga"}}
PROBLEMS = ["fib13", "fib21", "ABBAABABBBAABABA", "AABABBABAABBBABAAB", "BAABBABABBAAABBABBAB"]
TIMED = """
import json, sys, time
began, cpu = time.perf_counter(), time.process_time()
import ray_fold
{call}
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps(dict(seconds=time.perf_counter() - began, cpu_seconds=time.process_time() - cpu, peak_mb=peak / 1024)))
"""


def measure(quick: bool) -> list[dict]:
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        figures = [short_runs(small, 200 if quick else 1000)]
        runs = enlarge(Store(small), Store(large), 10_000 if quick else 100_000)
        calls = {
            "load": "ray_fold.load(sys.argv[1]).runs",
            "report": "ray_fold.write_report(sys.argv[1], sys.argv[1] + '.html')",
        }
        for label, call in calls.items():
            output = subprocess.check_output([sys.executable, "-c", TIMED.format(call=call), large])
            figures.append({"name": f"{label} {runs:,} runs, imports included", **json.loads(output)})
        return figures


def short_runs(store: Path, count: int) -> dict:
    """From the beginning of the first search to the end of the last, against the searches' own time."""
    seeds = count // (len(SOLVERS) * len(PROBLEMS))
    runs = ray_fold.run(
        name="short", problems=PROBLEMS, solvers=SOLVERS, seeds=seeds, time="50ms", workers=2, store=store
    ).runs
    ends, searching = runs["finished"].cast(pa.int64()).to_numpy() / 1e3, runs["wall_seconds"].to_numpy()
    seconds = float(ends.max() - (ends - searching).min())
    return {
        "name": f"{len(runs):,} runs of 50 ms on 2 workers",
        "seconds": seconds,
        "times_search_time": seconds / (float(searching.sum()) / 2),
        "files": len(list(store.glob("*/*.parquet"))),
    }


def enlarge(small: Store, large: Store, count: int) -> int:
    """Copies of real runs under new ids, in files as large as an experiment's."""
    tables = {name: small.read(name) for name in ("trace", "elites", "migrations", "runs")}
    copies, size = count // len(tables["runs"]), sum(table.nbytes for table in tables.values())
    large.check_writable(*tables)
    for part, numbers in enumerate(np.array_split(range(copies), min(copies * size // FULL_BYTES + 1, copies))):
        for name, table in tables.items():
            renamed = [pc.binary_join_element_wise(table["run_id"], str(number), "-") for number in numbers]
            content = pa.concat_tables(table.set_column(0, "run_id", run_ids) for run_ids in renamed)
            large.write(name, f"copies.part-{part:06}", content)
    return copies * len(tables["runs"])
