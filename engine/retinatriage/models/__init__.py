"""Model packs: their format, predictions, Shapley values and figures."""
