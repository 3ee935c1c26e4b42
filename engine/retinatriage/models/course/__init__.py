"""The course of the disease: how the last eye exam and time change a pack's prevalence. See docs/analysts/models.md."""
