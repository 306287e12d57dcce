"""Tune the fish school on random AB chains. Run it again to resume, or to add trials."""

import argparse

import ray_fold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=40)
parser.add_argument("--store", default="results")
parser.add_argument("--address", help="of a Ray cluster")
parser.add_argument("--workers", type=int)

# Only these are tuned. A pair is a range, and a list holds choices.
space = {"afsa.size": [16, 32, 64], "afsa.visual": (0.1, 0.9), "afsa.step": (0.1, 1.0), "afsa.tries": (3, 100)}

result = ray_fold.sweep(
    "afsa:2",
    ["ABAAABAABABABAABBB", "AABAAABABABABBBBABBABA", "BBAABBBBAAAABBAABBAAABBBBB"],
    holdout=["BBAABAABABBAABABAABA", "BBBABABABBBBBBBABAABBAAA"],
    study="afsa",
    epochs=50,
    space=space,
    progress=True,
    **vars(parser.parse_args()),
)
print(result)
