"""The encrypted history. `opening` gives a `History`; `errors` and `kinds` import no database library."""
