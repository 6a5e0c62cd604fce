import pytest

from approvals import tasks


@pytest.fixture
def ticket(shop, write):
    """A refund of $15.50 that waits for approval."""
    shop.order().load()
    ticket = write("Please refund the tuner")
    assert ticket.pending == [("ch_5001", 1550)]
    return ticket


@pytest.fixture
def payout_held_back(monkeypatch):
    monkeypatch.setattr(tasks.pay, "delay", lambda **ids: None)
