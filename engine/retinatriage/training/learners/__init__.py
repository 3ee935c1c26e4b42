"""The papers' own learners, as scikit-learn classifiers of one yes-or-no outcome."""

SMALLEST_LEAF = 5
"""The fewest patients that a leaf may hold, so that a packed tree describes no one person."""
