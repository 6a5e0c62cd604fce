"""How well the seams held over a period. The database does the counting, and no payload is loaded."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from math import prod

from django.db.models import Count, F, Q, QuerySet, Sum

from handoffs.budgets import dollars
from handoffs.conf import config
from handoffs.log.reports import SOUND
from handoffs.models import MICROS, Handoff, ModelCall, Run
from handoffs.modes import mode_name


@dataclass(frozen=True)
class Bar:
    label: str
    share: float  # Of the chart's width.
    figure: str
    query: str = ""  # Lists the handoffs behind it.


@dataclass(frozen=True)
class Health:
    runs: int
    injected: int
    edges: list[Bar]
    end_to_end: list[Bar]
    hops_per_run: list[Bar]
    violations: list[Bar]
    escalations: list[Bar]
    costs: list[Bar]


def health_since(start: datetime, *, with_injected: bool = True) -> Health:
    """Of the runs that opened since then and have ended."""
    ended = Run.objects.filter(opened_at__gte=start, closed_at__isnull=False)
    runs = ended if with_injected else ended.filter(injected="")
    handoffs, count = Handoff.objects.filter(run__in=runs), runs.count()
    edges = _edges(handoffs, count)
    lengths = Counter(runs.annotate(hops=Count("handoffs")).values_list("hops", flat=True).iterator())
    modes = _counted(handoffs.exclude(mode=""), "mode")
    causes = sorted(_counted(handoffs.exclude(cause=""), "cause"), key=lambda row: -row[1])
    return Health(
        runs=count,
        injected=ended.exclude(injected="").count(),
        edges=edges,
        end_to_end=_end_to_end(handoffs, edges),
        hops_per_run=_bars((str(hops), lengths[hops], "") for hops in range(max(lengths, default=-1) + 1)),
        violations=_bars((mode_name(mode), number, f"mode={mode}") for mode, number in modes),
        escalations=_bars((cause.replace("_", " ").capitalize(), number, f"cause={cause}") for cause, number in causes),
        costs=_costs(runs),
    )


def _edges(handoffs: QuerySet[Handoff], runs: int) -> list[Bar]:
    supervisor, faulty = config().supervisor, ~Q(outcome__in=SOUND)
    is_a_call = Q(attempts__gt=0) | Q(outcome=Handoff.Outcome.NOT_CALLED)
    calls = handoffs.filter(is_a_call).values_list("receiver").annotate(Count("id"), bad=Count("id", filter=faulty))
    edges = [
        _rate(f"{supervisor} ⇄ {to}", made - bad, made, f"receiver={to}")
        for to, made, bad in calls.order_by("receiver")
    ]
    # A run ends at the first fault in the supervisor's own work, so each has one at most.
    own_faults = handoffs.filter(faulty).exclude(is_a_call).count()
    return [*edges, _rate(f"{supervisor}'s own work", runs - own_faults, runs)] if runs else []


def _end_to_end(handoffs: QuerySet[Handoff], edges: list[Bar]) -> list[Bar]:
    tried = handoffs.exclude(outcome=Handoff.Outcome.TRANSFERRED)
    counts = tried.aggregate(
        all=Count("run", distinct=True), faulty=Count("run", distinct=True, filter=~Q(outcome__in=SOUND))
    )
    if not counts["all"]:
        return []
    product = prod(edge.share for edge in edges)
    observed = _rate("Observed", counts["all"] - counts["faulty"], counts["all"])
    return [Bar("Product of the edges", product, _percent(product)), observed]


def _costs(runs: QuerySet[Run]) -> list[Bar]:
    calls = ModelCall.objects.filter(run__in=runs).values_list("agent")
    sums = list(
        calls.annotate(cost=Sum("micros"), tokens=Sum(F("input_tokens") + F("output_tokens"))).order_by("-cost")
    )
    most = max((micros for _, micros, _ in sums), default=0) or 1
    return [
        Bar(agent, micros / most, f"{dollars(micros / MICROS)}, {tokens:,} tokens") for agent, micros, tokens in sums
    ]


def _counted(handoffs: QuerySet[Handoff], field: str) -> list[tuple[str, int]]:
    return list(handoffs.values_list(field).annotate(Count("id")).order_by(field))


def _rate(label: str, clean: int, total: int, query: str = "") -> Bar:
    return Bar(label, clean / total, f"{_percent(clean / total)} ({clean:,} of {total:,})", query)


def _percent(share: float) -> str:
    """Never rounded up to 100%."""
    return f"{min(share, 0.999) if share < 1 else 1:.1%}"


def _bars(counts: Iterable[tuple[str, int, str]]) -> list[Bar]:
    rows = list(counts)
    most = max((count for _, count, _ in rows), default=1)
    return [Bar(label, count / most, f"{count:,}", query) for label, count, query in rows]
