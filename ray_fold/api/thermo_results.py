"""What `thermo` returns: averages with error bars from independent islands, and whether to trust them."""

import html
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logsumexp

from ray_fold.algorithms.reweighting import Density
from ray_fold.api.outputs import checked_output
from ray_fold.inputs.text import PathLike
from ray_fold.models.problem import Chain
from ray_fold.report import FIGURE_SUFFIXES
from ray_fold.store.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("mean_energy", "mean_energy_error", "heat_capacity", "heat_capacity_error")
HEAT_CAPACITY_TOLERANCE = 0.03
LOG_DENSITY_TOLERANCE = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class ThermoResult:
    """Each error is the standard error of the mean over islands."""

    run_id: str
    name: str
    model: str
    sequence: str
    algorithm: str
    temperatures: list[float]
    mean_energy: list[float]
    mean_energy_error: list[float]
    heat_capacity: list[float]
    """The variance of the whole chain's energy, over T²."""
    heat_capacity_error: list[float]
    log_density: dict[float, float] | None = field(repr=False)
    """Energy → ln g, up to a constant; for `exact`, of the number of walks. None for `tempering`."""
    log_density_error: dict[float, float] | None = field(repr=False)
    converged: bool
    doubts: list[str]
    """Why it has not converged."""
    store: str
    seed: int | None = None
    epochs: int = 0
    evaluations: int = 0
    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return dict(vars(self))

    def rows(self) -> list[dict[str, float]]:
        """A row a temperature."""
        columns = {"temperature": self.temperatures} | {name: getattr(self, name) for name in COLUMNS}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def save(self, store: Store) -> None:
        store.write("thermo", self.run_id, [vars(self) | row for row in self.rows()])
        logs, errors = self.log_density or {}, self.log_density_error or {}
        rows = [{"energy": energy, "log_density": logs[energy], "log_density_error": errors[energy]} for energy in logs]
        store.write("density", self.run_id, [row | {"run_id": self.run_id} for row in rows])

    def plot(self, path: PathLike) -> None:
        """Draw the curves, as PNG, SVG or PDF."""
        self._figure().savefig(checked_output(path, FIGURE_SUFFIXES))

    def _figure(self) -> "Figure":
        from ray_fold.report.thermodynamics import thermo_figure

        title = f"{self.name} in {self.model}, by {self.algorithm}" + ("" if self.converged else " (not converged)")
        return thermo_figure(title, self.rows(), self.log_density, self.log_density_error)

    def _repr_html_(self) -> str:
        from ray_fold.report.folds import svg_image

        return svg_image(self._figure()) + "".join(f"<p>{html.escape(doubt)}</p>" for doubt in self.doubts)


def summarise(
    run_id: str, chain: Chain, algorithm: str, temperatures: np.ndarray, densities: list[Density], store: str
) -> ThermoResult:
    """Average over the islands' densities of states."""
    (energy, capacity), (energy_error, capacity_error) = _mean_and_error(
        [each.averages(temperatures) for each in densities]
    )
    doubts = []
    # Where the chain is frozen the heat capacity is tiny, and its relative error says nothing.
    if (vague := capacity_error > HEAT_CAPACITY_TOLERANCE * np.maximum(capacity, 0.1)).any():
        doubts.append(
            f"Islands disagree on the heat capacity at T = {', '.join(f'{each:g}' for each in temperatures[vague])}."
        )
    logs = errors = None
    lattice = chain.family == "hp"
    if lattice and len({each.energies.min() for each in densities}) > 1:
        doubts.append("Some islands have not reached the lowest energy that others found.")
    if algorithm != "tempering":
        logs, errors = _log_density(densities, temperatures.max(), lattice)
        if lattice and max(errors.values(), default=np.inf) > LOG_DENSITY_TOLERANCE:
            doubts.append("Islands disagree on the density of states.")
    return ThermoResult(
        run_id=run_id,
        name=chain.name,
        model=chain.model,
        sequence=chain.sequence,
        algorithm=algorithm,
        temperatures=temperatures.tolist(),
        mean_energy=energy.tolist(),
        mean_energy_error=energy_error.tolist(),
        heat_capacity=capacity.tolist(),
        heat_capacity_error=capacity_error.tolist(),
        log_density=logs,
        log_density_error=errors,
        converged=not doubts,
        doubts=doubts,
        store=store,
    )


def _mean_and_error(estimates: Any) -> tuple[np.ndarray, np.ndarray]:
    count = len(estimates)
    return np.mean(estimates, axis=0), np.std(estimates, axis=0) / np.sqrt(max(count - 1, 1))


def _log_density(
    densities: list[Density], hottest: float, lattice: bool
) -> tuple[dict[float, float], dict[float, float]]:
    """ln g at the energies that all islands saw, each island's constant set by the partition function when hot."""
    shared = np.array(sorted(set.intersection(*(set(each.energies) for each in densities))))
    if not len(shared):
        return {}, {}
    logs = np.array([each.logs[np.isin(each.energies, shared)] for each in densities])
    constants = logsumexp(logs - (0 if lattice else shared / hottest), axis=1, keepdims=True)
    means, errors = _mean_and_error(logs - constants + constants[0])
    energies = [int(each) if lattice else round(each, 9) for each in shared.tolist()]
    return dict(zip(energies, means.tolist(), strict=True)), dict(zip(energies, errors.tolist(), strict=True))
