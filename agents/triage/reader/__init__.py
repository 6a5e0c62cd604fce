"""From a message to requests and constraints, with a local model."""
