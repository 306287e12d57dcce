"""Thermodynamic curves as a figure."""

from matplotlib.figure import Figure

from ray_fold.report.folds import COLOURS

STYLE = {"marker": "o", "markersize": 3, "capsize": 2, "color": COLOURS[1]}


def thermo_figure(
    title: str, rows: list[dict[str, float]], logs: dict[float, float] | None, errors: dict[float, float] | None
) -> Figure:
    panels = 3 if logs else 2
    figure = Figure(figsize=(3.6 * panels, 3.3), dpi=150, layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(1, panels)
    rows = sorted(rows, key=lambda row: row["temperature"])
    for panel, name in zip(axes, ("mean_energy", "heat_capacity"), strict=False):
        panel.errorbar(*([row[key] for row in rows] for key in ("temperature", name, f"{name}_error")), **STYLE)
        panel.set(xlabel="temperature", ylabel=name.replace("_", " "))
    if logs and errors:
        axes[2].errorbar(list(logs), list(logs.values()), list(errors.values()), **STYLE)
        axes[2].set(xlabel="energy", ylabel="ln g")
    return figure
