"""Sweeps: tuning a solver with Optuna."""

import warnings

with warnings.catch_warnings():
    # In a notebook without widgets, Optuna's progress bar warns as it is imported. It is never shown here.
    warnings.filterwarnings("ignore", "IProgress not found")
    import optuna  # noqa: F401
