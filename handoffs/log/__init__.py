"""Reading what runs left behind, for the engineers' pages and the terminal."""
