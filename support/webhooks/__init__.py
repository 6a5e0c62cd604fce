"""Outgoing webhooks, signed by Standard Webhooks."""
