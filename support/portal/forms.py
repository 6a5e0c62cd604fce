"""What customers type, and the limits on it."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from agents.contracts import Target
from ledger.queries import read_account
from support.guards.rates import Rate, TooOften
from support.tickets import intake
from support.tickets.accounts import described
from support.tickets.attachments import Upload
from support.tickets.models import Message

MAX_FILES, MAX_FILES_MB = 5, 10
PURCHASES_OFFERED = 30
QUARTER, HOUR = timedelta(minutes=15), timedelta(hours=1)
LINKS_TO_AN_ADDRESS = Rate("sign-in links to an address", 5, QUARTER)
LINKS_FROM_A_CLIENT = Rate("sign-in links from a client", 60, QUARTER)
VISITS_AS_AN_ADDRESS = Rate("visitors' messages as an address", 5, HOUR)
VISITS_FROM_A_CLIENT = Rate("visitors' messages from a client", 60, HOUR)
MESSAGES_OF_A_CUSTOMER = Rate("a customer's messages", 60, QUARTER)


class LimitedForm(forms.Form):
    retry_after: int | None = None

    def spend(self, now: datetime, *rates: tuple[Rate, str]) -> bool:
        try:
            for rate, who in rates:
                rate.spend(who, now)
        except TooOften as refusal:
            self.retry_after = refusal.retry_after
            self.add_error(None, f"That is too many in a short time, so nothing was sent. {refusal}")
        return self.retry_after is None

    @property
    def refusal(self) -> dict[str, Any]:
        """The status and headers of a page that shows this form."""
        if self.retry_after is not None:
            return {"status": 429, "headers": {"Retry-After": str(self.retry_after)}}
        return {"status": 400 if self.errors else 200}


class AddressForm(LimitedForm):
    email = forms.CharField(required=False)

    def clean_email(self) -> str:
        try:
            return intake.checked_address(self.cleaned_data["email"])
        except intake.BadMessage:
            raise forms.ValidationError("Give an email address, such as name@example.com.") from None


class MessageForm(LimitedForm):
    body = forms.CharField(required=False, strip=False)
    nonce = forms.CharField(required=False, max_length=64, initial=lambda: secrets.token_hex(16))

    def clean(self) -> dict[str, Any]:
        files: list[UploadedFile[bytes]] = self.files.getlist("files") if self.files else []
        if len(files) > MAX_FILES or sum(file.size or 0 for file in files) > MAX_FILES_MB << 20:
            raise forms.ValidationError(f"Attach up to {MAX_FILES} files, of {MAX_FILES_MB} MB in all.")
        return self.cleaned_data | {"files": [Upload(file.name or "", file.read()) for file in files]}

    def send(self, address: str, store: Callable[[str, intake.Extras], object]) -> Message | None:
        """The message that `store` made, now or when this form was first sent. None if it is refused."""
        body, files = self.cleaned_data["body"], self.cleaned_data["files"]
        said = [self.cleaned_data["nonce"] or secrets.token_hex(16), address, body, self.data.get("about", "")]
        digest = hashlib.sha256(
            repr([said, [hashlib.sha256(file.data).digest() for file in files]]).encode()
        ).hexdigest()
        stored = Message.objects.filter(nonce=digest)
        try:
            with transaction.atomic():
                store(body, intake.Extras(attachments=files, nonce=digest))
        except intake.BadMessage as error:
            self.add_error("body", f"Your message {error.problem}")
        except IntegrityError:
            if not stored.exists():
                raise
        return stored.first()


class VisitorForm(AddressForm, MessageForm):
    pass


class TicketForm(MessageForm):
    about = forms.ChoiceField(required=False, error_messages={"invalid_choice": "Choose a purchase from the list."})

    def offer_purchases_of(self, customer_id: str) -> None:
        account = read_account(customer_id)
        dated = [(order.placed_at, Target(order=order.id)) for order in account.orders.values()] + [
            (charge.created_at, Target(charge=charge.id, subscription=charge.subscription))
            for charge in account.charges.values()
            if not charge.order
        ]
        latest = sorted(dated, key=lambda entry: entry[0], reverse=True)[:PURCHASES_OFFERED]
        choices = [(target.model_dump_json(exclude_defaults=True), described(target, account)) for _, target in latest]
        self.fields["about"].choices = [("", "Nothing in particular"), *choices] if choices else []  # type: ignore[attr-defined]

    @property
    def purchase(self) -> Target | None:
        return Target.model_validate_json(about) if (about := self.cleaned_data["about"]) else None
