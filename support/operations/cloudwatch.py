"""Each model call as a line in CloudWatch's embedded metric format, which needs no credentials and no request."""

import json
import logging
from typing import Any

from django.conf import settings
from django.dispatch import receiver
from django.utils import timezone

from handoffs.metering import model_called
from handoffs.models import MICROS, ModelCall

logger = logging.getLogger(__name__)  # It has a handler of its own, which adds nothing to the line.


@receiver(model_called)
def report_call(call: ModelCall, **kwargs: Any) -> None:
    if not settings.CLOUDWATCH_NAMESPACE:
        return
    metrics = {
        "Calls": (1, "Count"),
        "Failures": (int(bool(call.failure)), "Count"),
        "InputTokens": (call.input_tokens, "Count"),
        "CachedTokens": (call.cache_read_tokens, "Count"),
        "OutputTokens": (call.output_tokens, "Count"),
        "CostUSD": (call.micros / MICROS, "None"),
        "Latency": (round(call.seconds, 3), "Seconds"),
    }
    directive = {
        "Namespace": settings.CLOUDWATCH_NAMESPACE,
        "Dimensions": [["Agent"]],  # Each value of a dimension is billed, so the run and the model are only fields.
        "Metrics": [{"Name": name, "Unit": unit} for name, (_, unit) in metrics.items()],
    }
    line = {
        "_aws": {"Timestamp": int(timezone.now().timestamp() * 1000), "CloudWatchMetrics": [directive]},
        **{"Agent": call.agent, "Model": call.model, "Run": str(call.run_id), "Failure": call.failure},
        **{name: value for name, (value, _) in metrics.items()},
    }
    logger.info(json.dumps(line))
