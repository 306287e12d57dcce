"""Tune the ant colony on random AB chains. Run it again to resume, or to add trials."""

import argparse

import ray_fold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=40)
parser.add_argument("--store", default="results")
parser.add_argument("--address", help="of a Ray cluster")
parser.add_argument("--workers", type=int)

# Every parameter that has a range, with persistence narrowed.
space = ray_fold.search_space("aco") | {"aco.rho": (0.5, 0.99)}

result = ray_fold.sweep(
    "aco:2",
    ["ABAAABAABABABAABBB", "AABAAABABABABBBBABBABA", "BBAABBBBAAAABBAABBAAABBBBB"],
    holdout=["BBAABAABABBAABABAABA", "BBBABABABBBBBBBABAABBAAA"],
    study="aco",
    epochs=50,
    space=space,
    progress=True,
    **vars(parser.parse_args()),
)
print(result)
