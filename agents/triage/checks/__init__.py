"""Triage is held to checks too: of what it remembers, what it tells specialists, and how it ends a run."""
