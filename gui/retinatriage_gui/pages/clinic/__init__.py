"""The clinic's settings, and looking after its history."""
