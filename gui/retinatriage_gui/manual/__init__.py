"""The manual inside the app: F1 opens the pages under docs/, at the section for what is on screen."""
