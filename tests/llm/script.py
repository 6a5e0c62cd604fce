"""What the tests have a model say, and what they read back."""

import pytest

from handoffs.models import ModelCall, Recording
from tests.llm.fakes import FakeBedrock, FakeOpenAI, Says

ASK, TUNER_REFUND = "Please refund the tuner", [("ch_5001", 1550)]
OBLIQUE = "The bean counters upstairs keep pestering me about the quarter"
LIST = Says(calls=[("list_purchases", {"page": 1})])
WORK_OUT = Says(calls=[("work_out_policy", {"case": 1})])


def on(*fakes):
    return pytest.mark.parametrize("provider", fakes, indirect=True, ids=lambda fake: fake.provider)


on_both, on_openai = on(FakeBedrock, FakeOpenAI), on(FakeOpenAI)


def labels(*names):
    """Triage's answer, with a label for each clause."""
    return Says({"opinions": [{"clause": n, "label": name, "sure": True} for n, name in enumerate(names, 1)]})


def picks(purchase=None, *lines):
    """Billing's answer. With no purchase, it is "unknown"."""
    pick = {"request": 1, "verdict": "found" if purchase else "unknown", "purchases": [purchase] if purchase else []}
    return Says({"picks": [pick | {"lines": [{"order": purchase, "line": line, "quantity": 1} for line in lines]}]})


def rules(*names):
    return Says({"verdicts": [{"case": number, "rule": name} for number, name in enumerate(names, 1)]})


def failures():
    """One for each recorded call, and empty if it went well."""
    return list(ModelCall.objects.order_by("id").values_list("failure", flat=True))


def fallbacks():
    rows = Recording.objects.filter(name="worked without its language model").order_by("id")
    return [row.value["reason"] for row in rows if row.value]
