"""The staff's pages for tickets."""
