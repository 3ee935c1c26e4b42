"""How well predicted risks match what was found."""
