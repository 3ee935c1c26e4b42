"""The outreach worklist: importing a list, and working through it."""
