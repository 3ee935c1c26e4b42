"""Fitting models and exporting them as packs. Needs the `train` extra; a clinic never runs it."""
