"""A made-up shop to try things on. Installed only in the demo, which has its own data folder."""
