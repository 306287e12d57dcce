"""Tune the genetic algorithm on random AB chains. Run it again to resume, or to add trials."""

import argparse

import optuna

import ray_fold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=40)
parser.add_argument("--store", default="results")
parser.add_argument("--address", help="of a Ray cluster")
parser.add_argument("--workers", type=int)

# The whole space, with any of Optuna's samplers. `pruner` takes its pruners in the same way.
sampler = optuna.samplers.TPESampler(n_startup_trials=12)

result = ray_fold.sweep(
    "ga:2",
    ["ABAAABAABABABAABBB", "AABAAABABABABBBBABBABA", "BBAABBBBAAAABBAABBAAABBBBB"],
    holdout=["BBAABAABABBAABABAABA", "BBBABABABBBBBBBABAABBAAA"],
    study="ga",
    epochs=50,
    sampler=sampler,
    progress=True,
    **vars(parser.parse_args()),
)
print(result)
