"""The first page: one patient's form, and the result beside it."""
