"""What an approval's page posts."""

import re
from decimal import Decimal

from django import forms
from django.contrib.auth.models import User
from django.utils import timezone

from approvals import decisions, manual
from approvals.models import Approval
from approvals.states import Refused
from ledger.money import exponent_of, to_major, to_minor

STEPS = ("approve", "less", "reject", "stop", "claim", "paid", "failed")


def typed_amount(text: str, currency: str) -> int:
    """In minor units. A comma could be a decimal point or a separator, so it is refused and never guessed at."""
    places = exponent_of(currency)
    if not re.fullmatch(rf"[0-9]{{1,13}}(\.[0-9]{{0,{places}}}0{{0,3}})?", text.strip()):
        raise Refused(
            f"Write the amount in digits, with at most {places} after the point, such as {to_major(1250, currency)}."
        )
    return to_minor(Decimal(text), currency)


def require_valid(form: forms.Form) -> None:
    if not form.is_valid():
        raise Refused(" ".join(f"{field.capitalize()}: {errors[0]!s}" for field, errors in form.errors.items()))


class StepForm(forms.Form):
    step = forms.ChoiceField(choices=[(step, step) for step in STEPS])
    goods = forms.ChoiceField(choices=Approval.Goods.choices, required=False)
    seen = forms.CharField(required=False)
    seen_minor = forms.IntegerField(required=False)
    amount = forms.CharField(required=False)
    reason = forms.CharField(max_length=1000, required=False)
    reference = forms.CharField(max_length=200, required=False)

    def take_step(self, approval: Approval, actor: User) -> Approval:
        require_valid(self)
        data, now = self.cleaned_data, timezone.now()
        match data["step"]:
            case "approve" if data["amount"]:
                raise Refused("You gave a lower amount. Use “Approve less”, or clear it.")
            case "approve" | "less":
                return decisions.approve(
                    approval.id,
                    actor=actor,
                    goods=data["goods"],
                    seen_caution=data["seen"],
                    seen_minor=data["seen_minor"],
                    amount_minor=typed_amount(data["amount"], approval.currency) if data["step"] == "less" else None,
                    reason=data["reason"],
                    now=now,
                )
            case "reject":
                return decisions.reject(approval.id, actor=actor, reason=data["reason"], now=now)
            case "stop":
                return decisions.stop(approval.id, actor=actor, reason=data["reason"], now=now)
            case "claim":
                return manual.claim(approval.id, actor=actor, seen_caution=data["seen"], now=now)
            case "paid":
                return manual.record_paid(approval.id, actor=actor, reference=data["reference"], now=now)
        return manual.record_failed(approval.id, actor=actor, reason=data["reason"], now=now)
