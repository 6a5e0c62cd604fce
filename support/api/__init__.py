"""The HTTP API and its keys."""
