"""Tickets and their messages, and the staff pages for them."""
