"""What all providers share: doing without a feature that a model refuses, and resting after an outage."""

import logging
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import ClassVar

from django.conf import settings

from agents.llm.choices import Feature, ModelChoice
from agents.llm.messages import Failure, Prompt, Turn
from handoffs.conf import config
from handoffs.metering import Completion, Model

logger = logging.getLogger(__name__)
Features = frozenset[Feature]
# Providers have no code for a refused feature, but their messages name it.
NAMED_BY = {
    Feature.CACHING: r"cach",
    Feature.TEMPERATURE: r"temperature",
    Feature.FORCED_TOOLS: r"tool.?choice|forced",
    Feature.JSON_SCHEMA: r"json.?schema|response.?format|output.?config|text.?format|structured output",
    Feature.MAX_TOKENS: r"max_completion_tokens",
}
# What reading a reply raises if it is something else, such as a proxy's page with status 200.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class CallFailed(Exception):
    """`detail` is in the provider's words. They may quote the prompt or the key, so they are never logged or stored."""

    def __init__(self, failure: Failure, detail: str) -> None:
        super().__init__(failure)
        self.failure, self.detail = failure, detail


class Backend(ABC):
    """One model at one provider. Only its SDK retries; a request is sent again here only after a change to it."""

    provider: ClassVar[str]  # As OpenTelemetry names it.

    def __init__(self, choice: ModelChoice) -> None:
        self.choice, self.features = choice, frozenset(Feature) - choice.without
        prices = choice.model_dump(include={"input_price", "output_price", "cache_read_price", "cache_write_price"})
        self.model = Model(provider=self.provider, name=choice.name, **prices)
        self._resting_until = 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def rest(self) -> None:
        """So that an outage costs one wait, and not one for every ticket."""
        self._resting_until = time.monotonic() + config().breaker_seconds

    def complete(self, prompt: Prompt, max_tokens: int, tags: Mapping[str, str]) -> Completion[Turn]:
        """Raises `CallFailed`."""
        features = self.features
        while True:
            try:
                completion = self._send(prompt, min(max_tokens, self.choice.max_output), tags, features)
            except CallFailed as failed:
                if not (refused := _refused_in(failed) & features):
                    raise
                features -= refused
            else:
                # Remembered only now: an error may have named a feature merely by quoting a customer.
                if dropped := self.features - features:
                    logger.warning("%s refuses %s, so it is asked without.", self.choice, " and ".join(sorted(dropped)))
                    self.features -= dropped
                return completion

    @abstractmethod
    def _send(self, prompt: Prompt, max_tokens: int, tags: Mapping[str, str], features: Features) -> Completion[Turn]:
        """One request, with the SDK's retries."""


def backend_of(agent: str) -> Backend | None:
    """None for an agent that works locally."""
    choice = settings.AGENT_MODELS.get(agent)
    return _connect(choice) if choice else None


@cache
def _connect(choice: ModelChoice) -> Backend:
    # Imported here, as each SDK costs a process about 30 MB.
    if choice.provider == "bedrock":
        from agents.llm.bedrock import Bedrock

        return Bedrock(choice)
    from agents.llm.openai_server import OpenAIServer

    return OpenAIServer(choice)


def _refused_in(failed: CallFailed) -> Features:
    if failed.failure not in (Failure.BAD_REQUEST, Failure.DENIED):  # Bedrock denies access to a missing cache.
        return frozenset()
    return frozenset(name for name, words in NAMED_BY.items() if re.search(words, failed.detail, re.IGNORECASE))
