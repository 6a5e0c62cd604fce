"""Seeded sequences of proposals, decisions, outside refunds, disputes and failures, against the fake's own books."""

from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from approvals import decisions, goodwill, payouts, proposals
from approvals.following import follow_ledger
from approvals.models import Approval, AuditEntry, SecondSignature
from approvals.pausing import set_paused
from approvals.states import Refused
from approvals.stripe.refreshing import refresh_charge
from handoffs.models import Subject
from ledger.items import Item, load_items, units
from ledger.models import Refund, Reservation
from ledger.queries import read_charge
from support.operations.staff import create_staff
from tests.shop import CABLES
from tests.stripe.fake import Hangup, Refusal, raising

CHARGE, PRICE, CABLE = "ch_5001", 2700, Item(**CABLES).times(1)
MISHAPS = {
    "none": None,
    "lost on the way there": ("before", Hangup()),
    "lost on the way back": ("after", Hangup()),
    "500, unpaid": ("during", Refusal(500, kind="api_error")),
    "500, paid": ("after", Refusal(500, kind="api_error")),
    "declined": ("during", Refusal(400, "balance_insufficient")),
}
which, amounts = st.integers(0, 5), st.sampled_from([900, 900, 500, 1800, 2700])
attempts = {
    "mishap": st.sampled_from(list(MISHAPS)),
    "status": st.sampled_from(["pending", "succeeded"]),
    "just_before": st.sampled_from([None, None, None, None, "refund", "dispute"]),
}


class Money(RuleBasedStateMachine):
    def __init__(self, stripe, shop, seen):
        super().__init__()
        self.stripe, self.seen, self.undo = stripe, seen, ExitStack()
        self.undo.enter_context(transaction.atomic())
        stripe.reset()
        stripe.mirror(shop)
        self.proposer, *self.approvers = User.objects.order_by("id")
        self.signed_for = {}

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.close()

    def pick(self, number, *states):
        found = list(Approval.objects.filter(state__in=states).order_by("created_at"))
        return found[number % len(found)] if found else None

    @rule(amount=amounts, cables=st.integers(0, 2), signatures=st.sampled_from([2, 2, 1, 0]))
    def propose(self, amount, cables, signatures):
        subject = Subject.objects.create(key=str(uuid4())).key
        asked = {"charge_id": CHARGE, "amount_minor": amount, "items": (CABLE,) * cables, "reason": "Goodwill"}
        with suppress(Refused):
            goodwill.propose(uuid4(), actor=self.proposer, subject=subject, now=timezone.now(), **asked)
            for who in range(signatures):
                self.approve(-1, who, None)

    @rule(number=which, who=st.integers(-1, 1), less=st.none() | amounts)
    def approve(self, number, who, less):
        actor = self.proposer if who < 0 else self.approvers[who]
        if approval := self.pick(number, "pending"):
            with suppress(Refused):
                approval = decisions.approve(
                    approval.id, actor=actor, amount_minor=less, reason="Less", now=timezone.now()
                )
                if approval.state == "approved":
                    self.signed_for[str(approval.id)] = approval.amount_minor

    @rule(number=which, by_customer=st.booleans())
    def reject_or_withdraw(self, number, by_customer):
        if approval := self.pick(number, "pending", "approved", "paying", "unknown"):
            if by_customer:
                proposals.withdraw((str(approval.id),), timezone.now())
            with suppress(Refused):
                decisions.reject(approval.id, actor=self.approvers[0], reason="No", now=timezone.now())

    @rule(amount=amounts, **attempts)
    def propose_approve_and_pay(self, amount, **attempt):
        """In one step, as steps that are drawn one by one seldom get as far as a payout."""
        self.propose(amount, cables=1, signatures=2)
        self.work_the_payouts(**attempt)

    @rule(**attempts)
    def work_the_payouts(self, mishap, status, just_before):
        if just_before:
            self.happen_elsewhere(PRICE - sum(self.stripe.refunded()) or 1, just_before)
        self.stripe.new_refunds_are = status
        for approval in Approval.objects.order_by("created_at"):
            if MISHAPS[mishap]:
                moment, error = MISHAPS[mishap]
                getattr(self.stripe, moment)["POST refunds"][:] = [raising(error)]
            payouts.pay(str(approval.id))
        for mishaps in (self.stripe.before, self.stripe.during, self.stripe.after):
            mishaps.clear()

    @rule(amount=amounts, happening=st.sampled_from(["refund"] * 4 + ["dispute", "pause", "resume", "resume"]))
    def happen_elsewhere(self, amount, happening):
        if happening == "refund":
            with suppress(Refusal):
                self.stripe.refund(CHARGE, amount)
        elif happening == "dispute":
            self.stripe.dispute(CHARGE)
        else:
            set_paused(happening == "pause", actor=None, now=timezone.now())

    @precondition(lambda self: self.stripe.refunds)
    @rule(number=which, fails=st.booleans())
    def settle_at_stripe(self, number, fails):
        refund = self.stripe.refunds[number % len(self.stripe.refunds)]
        refund["status"] = "failed" if fails or refund["status"] == "failed" else "succeeded"

    @rule()
    def two_days_pass(self):
        self.stripe.forget_keys()
        Approval.objects.update(sent_at=F("sent_at") - timedelta(days=2))

    @rule()
    def hear_a_webhook(self):
        refresh_charge(CHARGE)
        follow_ledger(timezone.now())
        assert sorted(Refund.objects.exclude(status="failed").values_list("amount_minor", flat=True)) == sorted(
            self.stripe.refunded()
        )
        assert read_charge(CHARGE).remaining_minor <= PRICE - sum(self.stripe.refunded())

    @invariant()
    def each_payment_was_approved_and_made_once(self):
        ours = [(r["metadata"]["seamdesk_approval"], r["amount"]) for r in self.stripe.refunds if r["metadata"]]
        assert len(dict(ours)) == len(ours)
        assert set(ours) <= self.signed_for.items()
        for approval_id, amount in ours:
            signers = {entry.actor for entry in AuditEntry.objects.filter(approval=approval_id).exclude(actor=None)}
            assert len(signers - {self.proposer}) >= (2 if amount > 1000 else 1)

    @invariant()
    def stripe_is_never_asked_for_too_much(self):
        """The fake would refuse an over-refund, so its books alone could not show that one was tried."""
        answers = [stored["answer"][1].get("error", {}).get("code") for stored in self.stripe.keys.values()]
        assert not {"amount_too_large", "charge_disputed"} & set(answers)
        live = Approval.objects.exclude(state__in=["rejected", "withdrawn", "lapsed", "failed"])
        assert sum(approval.amount_minor for approval in live) <= PRICE
        assert sum((units(load_items(approval.items)) for approval in live), Counter())[CABLE] <= 3
        assert set(Reservation.objects.values_list("holder", flat=True)) == {str(a.id) for a in live if not a.refund_id}

    @invariant()
    def nothing_is_called_paid_or_dropped_wrongly(self):
        at_stripe = {r["metadata"].get("seamdesk_approval"): r["status"] for r in self.stripe.refunds}
        for approval in Approval.objects.all():
            self.seen[approval.standing] += 1
            status = at_stripe.get(str(approval.id))
            assert approval.state != "paid" or status in ("succeeded", "failed")
            assert approval.state in ("paying", "unknown", "paid") or status in (None, "failed")


def test_no_sequence_over_refunds_or_pays_without_approval(stripe, shop, db):
    shop.order("5001", CABLES).load()
    for name in ("proposer", "ann", "ben"):
        create_staff(f"{name}@example.com", ["Approvers"])
    SecondSignature.objects.create(currency="USD", amount=10)
    seen = Counter()
    limits = settings(max_examples=60, stateful_step_count=12, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Money(stripe, shop, seen), settings=limits)
    assert seen.keys() >= {"paid", "failed", "unknown", "lapsed", "rejected", "withdrawn", "pending at the provider"}
