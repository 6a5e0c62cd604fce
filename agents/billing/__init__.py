"""The specialist that establishes facts: which record is meant, and what happened to it."""
