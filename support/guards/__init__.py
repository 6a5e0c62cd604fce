"""Limits and headers that apply to every channel."""
