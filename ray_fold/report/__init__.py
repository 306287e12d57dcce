"""Everything that is shown: live progress, terminal sketches, figures and the HTML report."""

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
