import itertools
import math
from statistics import mean

import numpy as np
import pytest

from ray_fold.secondary import chou_fasman
from ray_fold.secondary.residues import AMINO_ACIDS, PROPENSITIES, TURN_FREQUENCIES, encode, spell


def assign(*sequences):
    return spell(chou_fasman.assign([encode(sequence) for sequence in sequences]))


def by_the_book(sequence):
    """The rules, one nucleus at a time."""
    codes, length = encode(sequence), len(sequence)
    helix, strand, turn = ([round(100 * PROPENSITIES[code, column]) for code in codes] for column in range(3))

    def runs(places):
        return [list(run) for inside, run in itertools.groupby(range(length), places.__contains__) if inside]

    def segments(own, rival, formers, width, least):
        places = set()
        for first in range(length - width + 1):
            start, end = first, first + width
            if sum(value > 100 for value in own[start:end]) >= formers:
                while end < length and mean(own[end - 3 : end + 1]) >= 100:
                    end += 1
                while start > 0 and mean(own[start - 1 : start + 3]) >= 100:
                    start -= 1
                places |= set(range(start, end))
        good = [run for run in runs(places) if mean(own[i] for i in run) > max(least, mean(rival[i] for i in run))]
        return set().union(*good)

    helices, strands = segments(helix, strand, 4, 6, 103), segments(strand, helix, 3, 5, 105)
    structure = ["H" if place in helices else "E" if place in strands else "C" for place in range(length)]
    for run in runs(helices & strands):
        structure[run[0] : run[-1] + 1] = ("H" if sum(helix[i] - strand[i] for i in run) >= 0 else "E") * len(run)
    for start in range(length - 3):
        four = slice(start, start + 4)
        chance = math.prod(TURN_FREQUENCIES[codes[start + place], place] for place in range(4))
        if chance > 7.5e-5 and mean(turn[four]) > max(100, mean(helix[four]), mean(strand[four])):
            structure[four] = "CCCC"
    return "".join(structure)


@pytest.mark.parametrize(
    ("sequence", "structure"),
    [
        ("EAEMAE", "HHHHHH"),
        ("EAEMA", "CCCCC"),
        ("VIYVT", "EEEEE"),
        ("V", "C"),
        ("VIYVTVNPDGVIYVTV", "EEEEEECCCCCEEEEE"),  # NPDG and PDGV are both turns.
    ],
)
def test_nuclei_and_turns(sequence, structure):
    assert assign(sequence) == structure


def test_random_chains_follow_the_rules():
    generator = np.random.default_rng(4)
    lengths = [*range(1, 12), *[8, 70] * 40]
    sequences = ["".join(generator.choice(list(AMINO_ACIDS), size=length)) for length in lengths]
    assert assign(*sequences) == "".join(map(by_the_book, sequences))
