"""Finding a patient, and all that the history holds about them."""
