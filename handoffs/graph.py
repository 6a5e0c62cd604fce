"""Who may delegate to whom: a supervisor and its specialists, one level deep."""

from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.core.checks import Error

from handoffs.conf import config
from handoffs.specialists import SPECIALISTS

HINT = 'The graph is HANDOFFS["graph"] in the settings. Only the supervisor delegates; a specialist returns a finding.'


def graph() -> Mapping[str, Collection[str]]:
    declared = config().graph
    return {config().supervisor: list(SPECIALISTS)} if declared is None else declared


def specialists_of(agent: str) -> Collection[str]:
    return graph().get(agent, ())


def check_graph(**kwargs: Any) -> list[Error]:
    """A Django system check, so that no command starts on a graph in which work could bounce."""
    return [Error(problem, hint=HINT, id=f"handoffs.{code}") for code, problem in _problems(config().supervisor)]


def _problems(supervisor: str) -> Iterator[tuple[str, str]]:
    try:
        TopologicalSorter(graph()).prepare()
    except CycleError as error:
        yield "E001", f"The delegation graph has a cycle: {' → '.join(reversed(error.args[1]))}."
        return
    specialists = specialists_of(supervisor)
    for sender, receivers in graph().items():
        for receiver in receivers:
            if sender in specialists and receiver in specialists:
                yield "E002", f"{sender} → {receiver} is an edge between peers."
            elif sender in specialists:
                yield "E003", f"{sender} → {receiver} is a second level of delegation."
            elif sender != supervisor:
                yield "E004", f"{sender} → {receiver} starts from an agent that is not the supervisor, {supervisor}."
            elif receiver not in SPECIALISTS:
                yield "E005", f"{sender} → {receiver} leads to no registered specialist."
    for name in SPECIALISTS.keys() - {receiver for receivers in graph().values() for receiver in receivers}:
        yield "E006", f"The specialist {name} is registered, and no edge leads to it."
    for name in config().max_turns_of.keys() - {supervisor, *SPECIALISTS}:
        yield "E007", f"A limit of turns is set for {name}, and the graph has no such agent."
