"""The seam between agents: briefs, findings, runs, budgets, leases and checks.

A run's subject is an opaque key. Nothing here knows of tickets or refunds.
"""
