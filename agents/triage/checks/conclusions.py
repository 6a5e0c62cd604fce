"""Checks of the last seam, between triage and people. They run before any reply or approval is stored."""

from collections import defaultdict

from agents.billing.contracts import Answer
from agents.refunds.checks import against_constraints
from agents.refunds.contracts import Policy, Ruling
from agents.triage.case import LIVE, Case, Standing
from agents.triage.decisions import Ask, Conclude, Escalate, Outcome, Propose, Tell
from agents.triage.reading import SURE
from agents.triage.routes import FOR_STAFF, fact_finder_for, needs_a_ruling
from handoffs.checks import Mismatches, check, unequal
from handoffs.contracts import Entry
from handoffs.progress import Progress


@check("3.1")
def answers_every_open_request(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    answered = [outcome.request for outcome in conclusion.outcomes]
    for matter in case.standing(Standing.OPEN):
        if matter.request not in answered:
            yield f"an outcome for {matter.request.id}", "none"


@check("2.1")
def asks_nothing_already_answered(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    still_open = [matter.request for matter in case.standing(Standing.OPEN)]
    for outcome in conclusion.outcomes:
        if outcome.request and outcome.request not in still_open:
            yield "only open requests", f"{outcome.request.id}, which is not open"
        elif isinstance(outcome, Ask) and outcome.doubt is None and outcome.request.confidence >= SURE:
            yield f"work on {outcome.request.id}, which is understood", "a question whether it is meant"
    if conclusion.asks_how_to_help and case.matters:
        yield "a reply that continues the conversation", "a greeting"


@check("2.2")
def asks_when_in_doubt(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    findings = [call.finding for call in progress.calls if call.finding]
    in_doubt = {entry.request_id for finding in findings for entry in (*finding.unresolved, *finding.uncertain)}
    for outcome in conclusion.outcomes:
        if isinstance(outcome, Tell | Propose) and (
            outcome.request.confidence < SURE or outcome.request.id in in_doubt
        ):
            yield f"a question or a person for {outcome.request.id}, which is in doubt", "a guess"


@check("3.1")
def consults_before_answering(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    for told in (outcome for outcome in conclusion.outcomes if isinstance(outcome, Tell)):
        request, source = told.request, told.source
        if request.intent in FOR_STAFF:
            yield f"a person for {request.id}", "an answer"
        elif isinstance(source, Policy) and (agent := fact_finder_for(request)):
            yield f"a finding of {agent} on {request.id}", "the policy in general"
        elif isinstance(source, Answer) and needs_a_ruling(request, source):
            yield f"a ruling on {request.id}", "billing's facts alone"


@check("1.1")
def queues_nothing_ruled_out(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    rulings = [outcome.ruling for outcome in conclusion.outcomes if isinstance(outcome, Propose)]
    return against_constraints(rulings, case.constraints)


@check("2.6")
def queues_what_refunds_proposed(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    proposed = [entry for entry in progress.entries if isinstance(entry, Ruling) and entry.proposal]
    queued = [outcome.ruling for outcome in conclusion.outcomes if isinstance(outcome, Propose)]
    return unequal("proposals", proposed, queued)


@check("3.2")
def rests_on_accepted_findings(case: Case, conclusion: Conclude, progress: Progress) -> Mismatches:
    accepted: dict[str | None, set[str]] = defaultdict(set)
    for entry in progress.entries:
        accepted[entry.request_id].update(part.model_dump_json() for part in (entry, *entry.claims))
    for outcome in conclusion.outcomes:
        request_id = outcome.request.id if outcome.request else None
        claims = outcome.claims if isinstance(outcome, Escalate) else ()
        for part in filter(None, (_source(outcome), *claims)):
            if part.model_dump_json() not in accepted[request_id]:
                yield f"what an accepted finding says of {request_id}", f"another {type(part).__name__}"


CONCLUSION_CHECKS = (
    answers_every_open_request,
    asks_nothing_already_answered,
    asks_when_in_doubt,
    consults_before_answering,
    queues_nothing_ruled_out,
    queues_what_refunds_proposed,
    rests_on_accepted_findings,
)


@check("3.1")
def leaves_no_request_hanging(case: Case, conclusion: Conclude, after: Case, reply: str) -> Mismatches:
    """A ticket resolves when it has no question, approval or escalation, so each live request must have one."""
    if case.standing(Standing.OPEN) and not reply:
        yield "a reply", "none"
    waiting = [matter.request.id for matter in after.standing(Standing.ASKED, Standing.PROPOSED)]
    for outcome in conclusion.outcomes:
        if isinstance(outcome, Ask | Propose) and outcome.request.id not in waiting:
            yield f"{outcome.request.id}, kept until its question or proposal is settled", "nothing"
    for matter in after.standing(*LIVE):
        if matter.standing == Standing.OPEN or (matter.standing == Standing.ASKED and after.question is None):
            yield f"a question, an approval or a person for {matter.request.id}", "none"


@check("1.4")
def remembers_what_still_stands(case: Case, conclusion: Conclude, after: Case, reply: str) -> Mismatches:
    live = {None, *(matter.request.id for matter in after.standing(*LIVE))}
    for matter in case.standing(Standing.ASKED, Standing.PROPOSED):
        if matter.request.id not in live:
            yield f"the request {matter.request.id}", "nothing"
    for constraint in case.constraints:
        if constraint.request_id in live and constraint not in after.constraints:
            yield f"the constraint {constraint.id}", "nothing"


CLOSING_CHECKS = (leaves_no_request_hanging, remembers_what_still_stands)


def _source(outcome: Outcome) -> Entry | None:
    if isinstance(outcome, Tell):
        return None if isinstance(outcome.source, Policy) else outcome.source
    return outcome.doubt if isinstance(outcome, Ask) else outcome.ruling
