from functools import cache

import pytest
from botocore.loaders import create_loader
from pydantic import TypeAdapter

from agents.llm import backend
from agents.llm.choices import ModelSetting
from tests.llm.fakes import MODEL, FakeBedrock, serving

shared_loader = cache(create_loader)  # Else each test's client parses botocore's data files again.


@pytest.fixture
def provider(request, monkeypatch):
    """Bedrock, unless the test names others. It fails if a scripted reply is left over, or a call is one too many."""
    monkeypatch.setattr("botocore.session.create_loader", shared_loader)
    with serving(getattr(request, "param", FakeBedrock)()) as fake:
        yield fake
    backend._connect.cache_clear()  # A later fake may get the same port.
    assert not fake.faults
    assert not any(fake.script.values())


@pytest.fixture
def choose(provider, settings, embedding_model):
    """Give an agent a model, and script its replies."""

    def choose(agent, *replies, options="", model=MODEL, cascade=False):
        setting = f"{provider.provider}:{model},url={provider.url},region=us-east-1{options}"
        settings.AGENT_MODELS = settings.AGENT_MODELS | {agent: TypeAdapter(ModelSetting).validate_python(setting)}
        settings.CASCADE = cascade
        provider.script[agent] += replies

    return choose
