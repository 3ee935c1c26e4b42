"""Checking a model against the clinic's own exam results."""
