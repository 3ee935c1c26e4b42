"""Assessments, guideline actions and reports."""
