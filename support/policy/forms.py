import re
from typing import Any

from django import forms

from agents.refunds.contracts import Ceiling
from agents.triage.replies.wording import PHRASES, fields_of, problem_with
from approvals.queue.forms import typed_amount
from approvals.states import Refused
from ledger.file_format import CURRENCIES
from ledger.money import to_major
from support.policy.models import Version

WINDOWS = {
    "goods_days": "Days after delivery in which goods are refunded",
    "subscription_days": "Days in which a subscription charge is refunded",
    "mistake_days": "Days in which a duplicate, or a charge after cancelling, needs no person",
}


class PolicyForm(forms.Form):
    ceilings = forms.CharField(
        label="Most that triage proposes to refund of one charge",
        required=False,
        help_text="For each currency, as in: 500 USD; 450.50 EUR. More goes to a person. Empty means no limit.",
    )
    note = forms.CharField(label="What has changed, and why", max_length=200, required=False)

    def __init__(self, data: Any, based_on: Version) -> None:
        policy = based_on.policy
        ceilings = "; ".join(f"{to_major(c.amount_minor, c.currency)} {c.currency}" for c in policy.ceilings)
        wording = {name: phrase.standard for name, phrase in PHRASES.items()} | based_on.wording
        super().__init__(data, initial=dict(policy) | wording | {"ceilings": ceilings})
        for name, label in WINDOWS.items():
            self.fields[name] = forms.IntegerField(label=label, min_value=1, max_value=3650)
        for name, phrase in PHRASES.items():
            box = forms.Textarea({"rows": 3})
            self.fields[name] = forms.CharField(
                label=phrase.label, help_text=fields_of(name), required=False, widget=box
            )
        self.order_fields([*WINDOWS, "ceilings", *PHRASES, "note"])

    def clean_ceilings(self) -> list[Ceiling]:
        ceilings: dict[str, Ceiling] = {}
        for entry in filter(None, map(str.strip, self.cleaned_data["ceilings"].upper().split(";"))):
            parts = re.fullmatch(r"(\S+) +([A-Z]{3})", entry)
            if not parts or parts[2] not in CURRENCIES or parts[2] in ceilings:
                raise forms.ValidationError(f"“{entry}” should be an amount and a currency's code, each currency once.")
            try:
                ceilings[parts[2]] = Ceiling(currency=parts[2], amount_minor=typed_amount(parts[1], parts[2]))
            except Refused as refusal:
                raise forms.ValidationError(str(refusal)) from None
        return list(ceilings.values())

    def clean(self) -> dict[str, Any]:
        for name in PHRASES:
            if (text := self.cleaned_data.get(name)) and (problem := problem_with(name, text)):
                self.add_error(name, problem)
        return self.cleaned_data

    def version(self) -> Version:
        """Not yet saved, and with no number of its own. An empty phrase is the standard one."""
        typed = self.cleaned_data
        rules = {name: typed[name] for name in WINDOWS} | {"ceilings": [dict(c) for c in typed["ceilings"]]}
        wording = {name: typed[name].replace("\r\n", "\n") for name in PHRASES}
        own = {name: text for name, text in wording.items() if text not in ("", PHRASES[name].standard)}
        return Version(number=0, rules=rules, wording=own, note=typed["note"])
