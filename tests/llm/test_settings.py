"""The setting that chooses an agent's model."""

import re
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from agents.llm.choices import Feature, ModelChoice
from support.environment import read_environment
from tests.llm.fakes import PROFILE

MANUAL = (Path(__file__).parents[2] / "docs" / "models.md").read_text()


def test_each_agent_has_its_own_setting(monkeypatch):
    monkeypatch.setenv("SEAMDESK_TRIAGE_MODEL", "openai:qwen3:4b, url = http://127.0.0.1:8080/v1, timeout=60")
    monkeypatch.setenv("SEAMDESK_BILLING_MODEL", f"bedrock:{PROFILE},input_price=3,without=caching+temperature")
    monkeypatch.setenv("SEAMDESK_REFUNDS_MODEL", "local")
    env = read_environment()
    triage, billing = env.triage_model, env.billing_model
    assert (triage.name, str(triage.url), triage.timeout) == ("qwen3:4b", "http://127.0.0.1:8080/v1", 60)
    assert (billing.name, billing.input_price, billing.without) == (PROFILE, 3, {"caching", "temperature"})
    assert (env.refunds_model, env.cascade) == (None, True)


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("claude", "use local, bedrock:MODEL or openai:MODEL"),
        ("bedrock:m,hunter2", "any options after it as ,name=value"),
        ("azure:m", "provider: Input should be 'bedrock' or 'openai'"),
        ("bedrock:", "name: String should match"),
        ("openai:m", "give the server's address"),
        ("openai:m,url=http://me:hunter2@127.0.0.1/v1", "put the key in SEAMDESK_OPENAI_KEY"),
        ("bedrock:m,key=hunter2", "the options are url, region, key_variable"),
        ("bedrock:m,timeout=1,timeout=2", "given twice"),
        ("bedrock:m,input_price=$3", "input_price: Input should be a valid number"),
        ("bedrock:m,input_price=nan", "input_price: Input should be a finite number"),
        ("bedrock:m,attempts=0", "attempts: Input should be greater than or equal to 1"),
        ("bedrock:m,without=tools", "Input should be 'json_schema', 'forced_tools'"),
    ],
)
def test_a_bad_setting_is_named_with_its_fault_and_never_quoted(monkeypatch, setting, problem):
    monkeypatch.setenv("SEAMDESK_BILLING_MODEL", setting)
    with pytest.raises(ImproperlyConfigured, match=f"^SEAMDESK_BILLING_MODEL: .*{re.escape(problem)}") as raised:
        read_environment()
    assert "hunter2" not in str(raised.value)


def test_the_manual_has_every_option_and_feature():
    names = (ModelChoice.model_fields.keys() - {"provider", "name"}) | {*Feature}
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
