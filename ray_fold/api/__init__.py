"""The Python interface: fold, score, thermo, minimize, load, and their results."""
