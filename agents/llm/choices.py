"""Which model an agent uses, as one setting gives it: `bedrock:MODEL,option=value`."""

from enum import StrEnum, auto
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl, NonNegativeFloat, model_validator

LOCAL = "local"


class Feature(StrEnum):
    """What some models refuse. A request can do without each."""

    JSON_SCHEMA = auto()
    FORCED_TOOLS = auto()
    TEMPERATURE = auto()
    CACHING = auto()
    MAX_TOKENS = auto()  # Without it, an OpenAI-compatible server is sent `max_completion_tokens`.


def _split(value: Any) -> Any:
    return value.split("+") if isinstance(value, str) else value


class ModelChoice(BaseModel):
    """Prices are in dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    provider: Literal["bedrock", "openai"]
    name: str = Field(pattern=r"^\S+$", max_length=200)
    url: HttpUrl | None = None
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    key_variable: str = Field("SEAMDESK_OPENAI_KEY", pattern=r"^[A-Z][A-Z0-9_]*$")
    input_price: NonNegativeFloat = 0
    output_price: NonNegativeFloat = 0
    cache_read_price: NonNegativeFloat | None = None
    cache_write_price: NonNegativeFloat | None = None
    timeout: float = Field(15, gt=0, le=3600)
    attempts: int = Field(3, ge=1, le=10)
    max_output: int = Field(1024, ge=16, le=100_000)
    list_lengths: bool = False
    without: Annotated[frozenset[Feature], BeforeValidator(_split)] = frozenset()

    @model_validator(mode="after")
    def _know_where_to_call(self) -> Self:
        if self.provider == "openai" and self.url is None:
            raise ValueError("give the server's address, as in openai:MODEL,url=http://127.0.0.1:8080/v1")
        if self.url and (self.url.username or self.url.password):
            raise ValueError("the url may hold no user or password; put the key in SEAMDESK_OPENAI_KEY")
        return self

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


def _fields_in(setting: Any) -> Any:
    if not isinstance(setting, str):
        return setting
    model, *options = (part.strip() for part in setting.split(","))
    if model == LOCAL and not options:
        return None
    provider, colon, name = model.partition(":")
    if not colon or not all("=" in option for option in options):
        raise ValueError("use local, bedrock:MODEL or openai:MODEL, with any options after it as ,name=value")
    given = {key.strip(): value.strip() for key, _, value in (option.partition("=") for option in options)}
    known = [field for field in ModelChoice.model_fields if field not in ("provider", "name")]
    if len(given) < len(options) or not given.keys() <= {*known}:
        raise ValueError(f"an option is unknown or given twice; the options are {', '.join(known)}")
    return {**given, "provider": provider, "name": name}


# None stands for the local model.
ModelSetting = Annotated[ModelChoice | None, BeforeValidator(_fields_in)]
