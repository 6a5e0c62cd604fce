"""The approval queue. It has no edit form: each button calls one step of the state machine."""

from collections.abc import Iterator
from typing import Any, ClassVar, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.timesince import timesince

from approvals import decisions, manual
from approvals.gateways import MANUAL
from approvals.models import Approval, State
from approvals.states import Refused
from handoffs.pages import PageAdmin, badge, subject_url
from ledger.items import load_items
from ledger.money import format_money
from ledger.queries import read_charge

UNFINISHED = (State.PENDING, State.APPROVED, State.PAYING, State.UNKNOWN)


class StepForm(forms.Form):
    step = forms.ChoiceField(choices=[(step, step) for step in ("approve", "reject", "claim", "paid", "failed")])
    goods = forms.ChoiceField(choices=Approval.Goods.choices, required=False)
    seen = forms.CharField(required=False)
    reason = forms.CharField(max_length=1000, required=False)
    reference = forms.CharField(max_length=200, required=False)

    def take_step(self, approval: Approval, actor: User) -> Approval:
        if not self.is_valid():
            raise Refused(" ".join(f"{field.capitalize()}: {errors[0]!s}" for field, errors in self.errors.items()))
        data, now = self.cleaned_data, timezone.now()
        match data["step"]:
            case "approve":
                return decisions.approve(
                    approval.id, actor=actor, goods=data["goods"], seen_caution=data["seen"], now=now
                )
            case "reject":
                return decisions.reject(approval.id, actor=actor, reason=data["reason"], now=now)
            case "claim":
                return manual.claim(approval.id, actor=actor, seen_caution=data["seen"], now=now)
            case "paid":
                return manual.record_paid(approval.id, actor=actor, reference=data["reference"], now=now)
        return manual.record_failed(approval.id, actor=actor, reason=data["reason"], now=now)


class StateFilter(admin.SimpleListFilter):
    """Opens on what is unfinished, since that is the queue."""

    title = "state"
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("all", "All"), *((state.value, str(state.label)) for state in State)]

    def choices(self, changelist: Any) -> Iterator[Any]:
        default, *others = super().choices(changelist)
        yield {**default, "display": "Unfinished"}
        yield from others

    def queryset(self, request: HttpRequest, queryset: QuerySet[Approval]) -> QuerySet[Approval]:
        if self.value() == "all":
            return queryset
        return queryset.filter(state__in=[self.value()] if self.value() else UNFINISHED)


@admin.register(Approval)
class ApprovalAdmin(PageAdmin[Approval]):
    list_title = "Approval queue"
    page_template = "admin/approvals/approval/decide.html"
    list_display = ("proposal", "customer", "why", "standing", "age")
    list_filter: ClassVar[Any] = (StateFilter, "kind")
    list_select_related = ("charge__customer", "subscription__customer")
    ordering = ("created_at",)

    @admin.display(description="Proposal")
    def proposal(self, approval: Approval) -> str:
        return str(approval)

    def customer(self, approval: Approval) -> str:
        record = approval.charge or approval.subscription
        return str(record.customer) if record else ""

    @admin.display(description="Rule", ordering="rule")
    def why(self, approval: Approval) -> str:
        return approval.rule.replace("_", " ").capitalize()

    @admin.display(description="State", ordering="state")
    def standing(self, approval: Approval) -> str:
        return badge(approval.state)

    @admin.display(ordering="-created_at")
    def age(self, approval: Approval) -> str:
        return timesince(approval.created_at, depth=1)

    def page_context(self, request: HttpRequest, approval: Approval) -> dict[str, Any]:
        user = cast(User, request.user)
        may_pay = approval.gateway == MANUAL and user.has_perm("approvals.pay_approval")
        record = approval.charge or approval.subscription
        return {
            "approval": approval,
            "badge": badge(approval.state),
            "customer": record and record.customer,
            "rule": self.why(approval),
            "items": load_items(approval.items),
            "money": _money_on_the_charge(approval),
            "goods_choices": Approval.Goods.choices,
            "subject_url": subject_url(approval.subject_id),
            "others": [
                (other, badge(other.state)) for other in record.approvals.exclude(id=approval.id).order_by("created_at")
            ]
            if record
            else [],
            "trail": approval.audit_trail.select_related("actor"),
            "may_decide": approval.state == State.PENDING and user.has_perm("approvals.decide_approval"),
            "may_claim": may_pay and approval.state == State.APPROVED,
            "may_record": may_pay and manual.may_record(approval, user),
        }

    def act(self, request: HttpRequest, approval: Approval) -> HttpResponse:
        try:
            approval = StepForm(request.POST).take_step(approval, cast(User, request.user))
        except Refused as refusal:
            messages.error(request, f"Nothing was changed. {refusal}")
            return redirect(request.path)
        if approval.state == State.LAPSED:
            messages.warning(request, f"This has lapsed, and triage will look again. {approval.note}")
            return redirect(request.path)
        messages.success(request, f"{approval}: {approval.state}.")
        needs_a_payer = approval.gateway == MANUAL and approval.state in UNFINISHED
        return redirect(request.path if needs_a_payer else "admin:approvals_approval_changelist")


def _money_on_the_charge(approval: Approval) -> dict[str, str]:
    if not approval.charge_id:
        return {}
    charge = read_charge(approval.charge_id)
    reserved = sum(giveback.amount_minor for giveback in charge.givebacks if giveback.status == "reserved")
    refunded = sum(giveback.amount_minor for giveback in charge.givebacks) - reserved
    amounts = {"charged": charge.amount_minor, "refunded": refunded, "reserved": reserved}
    return {name: format_money(amount, charge.currency) for name, amount in amounts.items()}
