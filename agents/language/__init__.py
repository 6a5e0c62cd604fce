"""Tools for text, shared by the reader and by billing."""
