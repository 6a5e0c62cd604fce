"""Email, in and out."""
