"""Judgement: triage, billing and refunds. They read the ledger and never write it."""
