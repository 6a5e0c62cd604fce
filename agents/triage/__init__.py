"""The owner of each ticket: it reads, decides and replies."""
