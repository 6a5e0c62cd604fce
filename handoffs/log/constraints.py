"""Following each constraint across a run's hops."""

from typing import Any

from handoffs.log.outlines import dicts_in, one_line
from handoffs.modes import LOSE_CONSTRAINTS

Report = dict[str, Any]


def constraint_trails(hops: list[Report], recordings: list[Report]) -> list[Report]:
    # One that was lost at once is in no brief, but it is in the state that the supervisor recorded.
    states = [row["value"] for row in recordings if (row["hop"], row["kind"]) == (0, "output")]
    held = {found["id"]: found for payload in (*states, *(hop["brief"] for hop in hops)) for found in _in(payload)}
    carried = {found["id"] for hop in hops for found in _in(hop["brief"])}
    blamed = [violation["expected"] for hop in hops for violation in hop["violations"]]
    return [
        {"id": id_, "terms": one_line(terms), "hops": [{"hop": hop["hop"], "state": _state(id_, hop)} for hop in hops]}
        for id_, terms in held.items()
        if id_ in carried or any(id_ in expected for expected in blamed)
    ]


def _in(payload: Report) -> list[Report]:
    return [found for found in dicts_in(payload.get("constraints")) if isinstance(found.get("id"), str)]


def _state(constraint_id: str, hop: Report) -> str:
    """Empty for a hop that carries no constraints, such as a transfer to people."""
    failures = [found for found in hop["violations"] if found["mode"] in LOSE_CONSTRAINTS]
    is_named = any(constraint_id in found["expected"] for found in failures)
    if not any(found["id"] == constraint_id for found in _in(hop["brief"])):
        return "lost" if is_named else ""
    if hop["finding"] is None:
        return "altered" if is_named else "sent"
    honoured = hop["finding"].get("honoured")
    if not isinstance(honoured, list) or constraint_id not in honoured:
        return "ignored"
    # The finding says that it honoured this one. A check that names no constraint may be about any of them.
    return "in doubt" if failures and not is_named else "honoured"
