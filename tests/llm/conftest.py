import pytest
from pydantic import TypeAdapter

from agents.llm.choices import ModelSetting
from tests.llm.fakes import MODEL, FakeBedrock, FakeOpenAI, serving


@pytest.fixture(params=[FakeBedrock, FakeOpenAI], ids=lambda fake: fake.provider)
def provider(request):
    """Each provider in turn. The test fails if it leaves a scripted reply unused, or makes a call too many."""
    with serving(request.param()) as fake:
        yield fake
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
