"""Small made-up crystals."""

import numpy as np

RESIDUES = ["ALA", "GLY", "SER", "VAL", "LEU", "LYS", "ASP", "THR", "PHE", "ASN"]
CELL = "CRYST1   60.000   30.000   21.000  90.00 100.00  90.00 P 1 21 1"


def line(name, residue, chain, number, position, b_factor, occupancy=1.0, altloc=" ", record=None):
    record = record or ("ATOM" if residue in [*RESIDUES, "PRO", "CYS"] else "HETATM")
    x, y, z = position
    return (
        f"{record:<6}    1  {name:<3}{altloc}{residue:>3} {chain}{number:4d}    {x:8.3f}{y:8.3f}{z:8.3f}"
        f"{occupancy:6.2f}{b_factor:6.2f}           {name[0]}"
    )


def crystal(seed, bound=False, cell=CELL):
    """A flat, winding chain under a sheet of waters. Binding moves it all, and displaces the most mobile waters."""
    random, lines = np.random.default_rng(seed), [cell]
    turn, shift = (np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), 7) if bound else (np.eye(3), 0)
    places = [np.array([3.8 * (step if row % 2 else 9 - step), 4.5 * row, 4]) for row in range(6) for step in range(10)]
    for number, place in enumerate(places, start=1):
        residue = random.choice(RESIDUES)
        for name, offset in {"N": (-1.2, 0.6, 0), "CA": (0, 0, 0), "C": (1.2, 0.6, 0), "O": (1.2, 0.6, 1.2)}.items():
            lines.append(line(name, residue, "A", number, (place + offset) @ turn + shift, random.uniform(8, 25)))
    lines.append("TER")
    for number, place in enumerate(places, start=101):
        b_factor, position = random.uniform(10, 60), place + random.normal([1.2, 0.6, 4], 0.15)
        if random.normal(b_factor, 6) < 38 or not bound:
            lines.append(line("O", "HOH", "A", number, position @ turn + shift, b_factor))
    lines.append(line("O", "HOH", "A", 200, np.array([10, 10, 11.5]) @ turn + shift, 50))
    if bound:
        lines += [line(f"C{n}", "LIG", "A", 300, np.array([1.5 * n, 2, 9]) @ turn + shift, 20) for n in range(8)]
    return "\n".join(lines) + "\n"


def write_pairs(folder, count):
    for seed in range(count):
        (folder / f"free{seed}.pdb").write_text(crystal(seed))
        (folder / f"bound{seed}.pdb").write_text(crystal(seed, bound=True))
    rows = [f"FREE{seed},bound{seed}.pdb,family {seed}" for seed in range(count)]
    (folder / "pairs.csv").write_text("\n".join(["free,bound,group", *rows]))
    return folder / "pairs.csv"
