"""Ways to spoil a payload, and a model that is only a script."""

from dataclasses import replace

from agents.billing.contracts import Answer, Conclusion, Gap, Unresolved
from agents.claims import cite
from agents.contracts import Target
from agents.triage.decisions import Conclude
from handoffs.contracts import Origin, Payload
from handoffs.metering import Completion, Model, ask_model
from ledger.queries import read_account

PRICED = Model(provider="test", name="priced", input_price=2, output_price=10)


def take_turns(count, model=PRICED, tokens=(1000, 100)):
    """Each turn of the priced model costs $0.003."""

    def fault(finding):
        for _ in range(count):
            ask_model(model, Payload(), Payload, lambda tokens_left: Completion(Payload(), *tokens))
        return finding

    return fault


def entry(**changes):
    return lambda finding: finding.but(determined=(finding.determined[0].but(**changes),))


def claim(**changes):
    def fault(finding):
        first, *others = finding.determined[0].claims
        return entry(claims=(first.but(**changes), *others))(finding)

    return fault


def proposal(**changes):
    return lambda finding: entry(proposal=finding.determined[0].proposal.but(**changes))(finding)


def request(**changes):
    return lambda brief: brief.but(requests=(brief.requests[0].but(**changes),))


def without(*fields):
    return lambda payload: payload.but(**dict.fromkeys(fields, ()))


def misquoted(finding):
    return claim(value=finding.determined[0].claims[0].value | {"amount_minor": 9900})(finding)


def about_bob(finding):
    return claim(origin=Origin(kind="record", table="charge", record="ch_5002"))(finding)


def answering(**target):
    """A well-formed answer about this target, with true claims."""

    def fault(finding):
        targets = (Target(**target),)
        claims, request_id = cite(read_account("alice"), targets), finding.entries[0].request_id
        answer = Answer(request_id=request_id, conclusion=Conclusion.FOUND, targets=targets, claims=claims)
        return finding.but(determined=(answer,), unresolved=())

    return fault


def doubting(gap, *targets):
    def fault(finding):
        claims, request_id = cite(read_account("alice"), targets), finding.entries[0].request_id
        doubt = Unresolved(request_id=request_id, gap=gap, targets=targets, claims=claims)
        return finding.but(determined=(), unresolved=(doubt,))

    return fault


not_mine = doubting(Gap.NOT_MINE)


def outcomes(change):
    """Change each outcome of a conclusion into a list of others."""

    def fault(decision):
        if not isinstance(decision, Conclude):
            return decision
        return replace(decision, outcomes=tuple(new for old in decision.outcomes for new in change(old)))

    return fault
