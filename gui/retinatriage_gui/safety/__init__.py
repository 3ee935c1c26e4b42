"""Setting up, unlocking, backing up and restoring the history, and hiding it from passers-by."""
