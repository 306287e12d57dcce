"""Chains of hydrophobic (H) and polar (P) residues on a lattice (Dill 1985)."""
