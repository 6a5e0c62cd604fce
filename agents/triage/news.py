"""How news of an approval changes what triage remembers. Pure functions."""

from agents.contracts import CustomerRequest, References
from agents.triage.case import Case, Matter, Pledge, Standing, Update


def hear_update(case: Case, update: Update) -> Case:
    """Only the latest news of each approval is kept, so "approved" and "paid" together are told once."""
    for untold in (old for old in case.updates if old.approval == update.approval and old.proposed_minor):
        if update.state in ("processing", "needs_action", "paid", "unknown"):
            update = update.but(proposed_minor=untold.proposed_minor, note=untold.note)
    case = case.but(updates=(*(old for old in case.updates if old.approval != update.approval), update))
    if update.state in ("approved", "processing", "needs_action", "unknown", "elsewhere"):
        return case
    for matter in case.matters:
        for pledge in (pledge for pledge in matter.pledges if pledge.approval == update.approval):
            left = tuple(other for other in matter.pledges if other != pledge)
            done = matter.standing == Standing.PROPOSED and not left
            case = case.with_matter(matter, pledges=left, standing=Standing.ANSWERED if done else matter.standing)
            if update.state == "lapsed" and matter.standing != Standing.WITHDRAWN:
                case = case.but(matters=(*case.matters, _rerun(matter.request, pledge)))
            elif update.state in ("stopping", "unstoppable"):  # A correction must not be proposed on top of it.
                case = case.with_matter(matter, pledges=left, standing=Standing.WITH_STAFF)
    return case


def _rerun(request: CustomerRequest, lapsed: Pledge) -> Matter:
    """The policy runs again on that one target. The customer's words are not read against a changed ledger."""
    references = References(
        chosen=(lapsed.target,), whole_order=True, about_goods=True, further=request.references.further
    )
    return Matter(request=request.but(id=f"lapsed.{lapsed.approval[:8]}", references=references), after_lapse=True)
