"""The pages where a signed-in customer writes and reads tickets."""
