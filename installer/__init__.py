"""Builds the installers. Start at `build.py`."""
