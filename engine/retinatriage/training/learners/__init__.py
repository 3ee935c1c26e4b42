"""The papers' own learners, as scikit-learn classifiers of one yes-or-no outcome."""
