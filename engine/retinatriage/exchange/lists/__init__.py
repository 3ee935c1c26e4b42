"""Lists of patients: reading them as people save them, scoring and ranking them, and writing them out."""
