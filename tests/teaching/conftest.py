import csv
import io
from functools import cache

import pytest
from django.core.management import call_command

from agents.triage.reader.loading import use_classifier
from support.teaching import training

_sampled_once = cache(training._shipped_sample)


@pytest.fixture(autouse=True)
def untaught_afterwards():
    yield
    use_classifier(None)


@pytest.fixture
def train(transactional_db, embedding_model, tmp_path, monkeypatch):
    """Run `seamdesk train`, on a CSV of the rows if there are any, and return what it prints."""
    monkeypatch.setattr(training, "SHIPPED_SAMPLE", 120)
    monkeypatch.setattr(training, "_shipped_sample", _sampled_once)

    def run(rows=None, *flags):
        path = tmp_path / "past.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("text", "intent"), *(rows or ())])
        call_command("train", *([str(path)] if rows else []), *flags, stdout=(out := io.StringIO()))
        return out.getvalue()

    return run
