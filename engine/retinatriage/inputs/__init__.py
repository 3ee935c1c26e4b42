"""The catalogue of inputs, and the reading of typed values. Imports no numerical library."""
