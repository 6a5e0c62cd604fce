"""Teaching the reader from staff's corrections and from past tickets."""
