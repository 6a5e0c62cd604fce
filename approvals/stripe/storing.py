"""Storing Stripe's objects in a ledger that files may have filled too. What Stripe does not know is kept."""

from collections import Counter
from collections.abc import Iterable

from django.utils import timezone

from approvals.models import InvoiceLink
from approvals.stripe import client, rows
from approvals.stripe.client import Object
from approvals.stripe.receipts import take_own_cancellation, take_own_refund
from approvals.stripe.rows import Row
from ledger.file_format import ChargeRow, LedgerFile
from ledger.importing import import_ledger
from ledger.models import Charge, Customer, PaymentStatus, Refund, Subscription, email_key

# Of a charge that the ledger already has, these are taken from Stripe only if they are empty.
KEPT = ("customer", "subscription", "order", "created_at", "description")


class Store:
    """Each method takes a page. A record that a page names and the ledger lacks is fetched first."""

    def __init__(self) -> None:
        self.tally: Counter[str] = Counter()
        self._products: dict[str, str] = {}
        self._aliases: dict[str, str] = {}

    def customers(self, page: list[Object]) -> None:
        stored = Customer.objects.in_bulk([customer["id"] for customer in page])
        new_or_known = []
        for row in map(rows.customer_row, page):
            if row["id"] in stored:
                new_or_known.append(row | {"plan_tier": stored[row["id"]].plan_tier})
            elif same_person := _from_a_file(row["email"]):
                # A second customer with one address would send all their tickets to staff.
                self._aliases[row["id"]] = same_person
            else:
                new_or_known.append(row)
        self._import(customers=new_or_known)

    def subscriptions(self, page: list[Object]) -> None:
        for subscription in page:
            take_own_cancellation(subscription, timezone.now())
        stored = Subscription.objects.in_bulk([subscription["id"] for subscription in page])
        owners = self._owners(found["customer"] for found in page if found["id"] not in stored)
        self._import(
            subscriptions=[
                rows.subscription_row(found, self._plan_name(found))
                | {"customer": stored[found["id"]].customer_id if found["id"] in stored else owners[found["customer"]]}
                for found in page
            ]
        )

    def invoices(self, page: list[Object]) -> None:
        for invoice in page:
            listed = invoice["payments"]
            payments = (
                list(client.every("invoice_payments", invoice=invoice["id"])) if listed["has_more"] else listed["data"]
            )
            self.link(invoice, payments)

    def link(self, invoice: Object, payments: list[Object]) -> None:
        links, fields = rows.invoice_links(invoice, payments), ["subscription", "number", "url"]
        InvoiceLink.objects.bulk_create(links, update_conflicts=True, unique_fields=["pk"], update_fields=fields)

    def charges(self, page: list[Object]) -> None:
        links = InvoiceLink.objects.in_bulk(
            [charge["payment_intent"] for charge in page if charge.get("payment_intent")]
        )
        fresh = [rows.charge_row(charge, links.get(charge.get("payment_intent"))) for charge in page]
        wanted = {row["subscription"] for row in fresh if row["subscription"]}
        self.subscriptions(_fetch("subscriptions", wanted - Subscription.objects.in_bulk(wanted).keys()))
        plans = dict(Subscription.objects.filter(id__in=wanted).values_list("id", "customer"))
        stored = {
            row["id"]: row
            for row in Charge.objects.filter(id__in=[row["id"] for row in fresh]).values(*ChargeRow.model_fields)
        }
        owners = self._owners(
            charge["customer"] for charge in page if charge["customer"] and charge["id"] not in stored
        )
        merged = []
        for charge, row in zip(page, fresh, strict=True):
            before = stored.get(row["id"], {})
            owner = (
                before.get("customer")
                or plans.get(row["subscription"])
                or owners.get(charge["customer"])
                or self._guest(charge)
            )
            if owner is None:
                self.tally["skipped"] += 1
                continue
            row |= {
                "customer": owner,
                "subscription": row["subscription"] if plans.get(row["subscription"]) == owner else None,
            }
            merged.append(_over(before, row))
        self._import(charges=merged)

    def refunds(self, page: list[Object]) -> None:
        # Taken for outside refunds, our own payouts would lapse the charge's other approvals.
        outside = [refund for refund in page if refund["charge"] and not take_own_refund(refund, timezone.now())]
        known = self._require_charges({refund["charge"] for refund in outside})
        stored = Refund.objects.in_bulk([refund["id"] for refund in outside])
        merged = []
        for row in (rows.refund_row(refund) for refund in outside if refund["charge"] in known):
            if before := stored.get(row["id"]):
                # This page may be older than a webhook that came meanwhile, and a refund's status never goes back.
                status = max(row["status"], before.status, key=PaymentStatus.values.index)
                row |= {"items": before.items, "created_at": before.created_at, "status": status}
            merged.append(row)
        self._import(refunds=merged)

    def disputes(self, page: list[Object]) -> None:
        disputed = self._require_charges({dispute["charge"] for dispute in page})
        unmarked = Charge.objects.filter(id__in=disputed, disputed=False).values(*ChargeRow.model_fields)
        self._import(charges=[{**row, "disputed": True} for row in unmarked])

    def _import(self, **tables: list[Row]) -> None:
        if any(tables.values()):
            self.tally += import_ledger([LedgerFile.model_validate(tables)])

    def _require_charges(self, wanted: set[str]) -> set[str]:
        """Those that the ledger has once the missing ones are fetched."""
        if missing := wanted - Charge.objects.in_bulk(wanted).keys():
            self.charges(_fetch("charges", missing))
        return set(Charge.objects.in_bulk(wanted))

    def _owners(self, stripe_ids: Iterable[str]) -> dict[str, str]:
        """The ledger's customer for each of Stripe's. A deleted one is fetched as a bare id."""
        wanted = set(stripe_ids)
        missing = wanted - Customer.objects.in_bulk(wanted).keys() - self._aliases.keys()
        self.customers([client.retrieve("customers", customer_id) or {"id": customer_id} for customer_id in missing])
        return {customer_id: self._aliases.get(customer_id, customer_id) for customer_id in wanted}

    def _guest(self, charge: Object) -> str | None:
        """A charge with no customer belongs to the address that its receipt went to, if it has one."""
        email = charge.get("receipt_email") or (charge.get("billing_details") or {}).get("email")
        if not email:
            return None
        matches = list(Customer.objects.filter(email_key=email_key(email)).values_list("id", flat=True)[:2])
        if not matches:
            matches = [f"guest_{charge['id']}"]
            self._import(customers=[rows.customer_row({"id": matches[0], "email": email})])
        return matches[0] if len(matches) == 1 else None

    def _plan_name(self, subscription: Object) -> str:
        return (
            " + ".join(dict.fromkeys(self._name_of(item["price"]) for item in subscription["items"]["data"])) or "Plan"
        )

    def _name_of(self, price: Object) -> str:
        if price["product"] not in self._products:
            self._products[price["product"]] = (client.retrieve("products", price["product"]) or {}).get("name", "")
        return str(self._products[price["product"]] or price.get("nickname") or price["id"])


def _over(before: Row, row: Row) -> Row:
    """Stripe's charge laid over the ledger's. A dispute is never forgotten, whichever news came last."""
    kept = {name: value for name, value in before.items() if value and (name in KEPT or not row.get(name))}
    return row | kept


def _from_a_file(email: str) -> str | None:
    matches = list(Customer.objects.filter(email_key=email_key(email)).values_list("id", flat=True)[:2])
    return matches[0] if len(matches) == 1 and not matches[0].startswith("cus_") else None


def _fetch(resource: str, ids: Iterable[str]) -> list[Object]:
    return [found for object_id in sorted(ids) if (found := client.retrieve(resource, object_id))]
