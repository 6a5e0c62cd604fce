"""Laying a run out for its page."""

from typing import Any

from django.contrib.admin.utils import quote
from django.urls import NoReverseMatch, reverse

from handoffs.conf import config
from handoffs.log.outlines import dicts_in
from handoffs.log.reports import SOUND, Report, closing, opening


def sequence_of(report: Report) -> dict[str, Any]:
    lanes = list(dict.fromkeys([config().supervisor, *(hop["to"] for hop in report["hops"])]))
    hops = [
        hop
        | {
            "reach": lanes.index(hop["to"]),
            "is_faulty": hop["outcome"] not in SOUND,
            "requests": dicts_in(hop["brief"].get("requests")),
            "entries": _entries(hop["finding"] or {}),
            "reads": [r for r in report["recordings"] if r["hop"] == hop["hop"] and r["stage"] in ("work", "check")],
        }
        for hop in report["hops"]
    ]
    return {
        "lanes": lanes,
        "hops": hops,
        "opening": opening(report),
        "opening_models": _language_model_rows(report),
        "closing": closing(report),
    }


def _language_model_rows(report: Report) -> list[Report]:
    """What the supervisor's models said, unless that is just the reading which the page already shows."""
    shown = [row["digest"] for row in opening(report)]
    return [r for r in report["recordings"] if (r["hop"], r["stage"]) == (0, "work") and r["digest"] not in shown]


def _entries(finding: Report) -> list[Report]:
    return [
        {
            "part": part,
            "fields": {name: value for name, value in entry.items() if name != "claims"},
            "claims": [claim | {"url": _record_url(claim.get("origin"))} for claim in dicts_in(entry.get("claims"))],
        }
        for part in ("determined", "unresolved", "uncertain")
        for entry in dicts_in(finding.get(part))
    ]


def _record_url(origin: object) -> str:
    if not isinstance(origin, dict) or origin.get("kind") != "record" or not config().record_url_name:
        return ""
    try:
        name = config().record_url_name.format(table=origin.get("table"))
        return reverse(name, args=[quote(str(origin.get("record")))])
    except NoReverseMatch:
        return ""
