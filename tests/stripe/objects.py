"""Stripe's objects, with the fields that Seamdesk reads, as API version 2026-12-16 shapes them."""

import time

DAY = 86400


def ago(days):
    return int(time.time() - days * DAY)


def listed(data, url=""):
    return {"object": "list", "data": data, "has_more": False, "url": url}


def _base(kind, id, days, fields):
    return {"id": id, "object": kind, "created": ago(days), "metadata": {}, **fields}


def customer(id, email, **fields):
    return _base("customer", id, 400, {"email": email, "name": None, **fields})


def product(id, name):
    return _base("product", id, 500, {"name": name})


def subscription(id, customer, amount=2900, currency="usd", interval_count=1, **fields):
    recurring = {"interval": "month", "interval_count": interval_count}
    terms = {"currency": currency, "nickname": None, "product": "prod_studio", "recurring": recurring}
    price = _base("price", f"price_{id}", 500, terms | {"unit_amount": amount})
    item = {"id": f"si_{id}", "object": "subscription_item", "price": price, "quantity": 1}
    never_cancelled = {"cancel_at": None, "cancel_at_period_end": False, "canceled_at": None, "ended_at": None}
    running = {"customer": customer, "currency": currency, "status": "active", "start_date": ago(400)}
    items = listed([item | {"current_period_end": ago(-27)}])
    details = {"comment": None, "feedback": None, "reason": None}
    return _base(
        "subscription", id, 400, running | never_cancelled | {"items": items, "cancellation_details": details} | fields
    )


def charge(id, customer, amount, days=3, currency="usd", **fields):
    money = {"amount": amount, "amount_captured": amount, "amount_refunded": 0, "currency": currency}
    state = {"status": "succeeded", "captured": True, "disputed": False, "refunded": False, "failure_code": None}
    about = {"customer": customer, "payment_intent": f"pi_{id}", "description": None, "outcome": None}
    receipt = {
        "receipt_email": None,
        "receipt_url": f"https://example.com/receipts/{id}",
        "billing_details": {"email": None},
    }
    return _base("charge", id, days, money | state | about | receipt | fields)


def invoice(id, subscription):
    parent = {"type": "subscription_details", "subscription_details": {"metadata": {}, "subscription": subscription}}
    return _base(
        "invoice", id, 3, {"number": id.upper(), "hosted_invoice_url": f"https://example.com/{id}", "parent": parent}
    )


def invoice_payment(invoice, charge):
    payment = {"type": "payment_intent", "payment_intent": f"pi_{charge}"}
    return {
        "id": f"inpay_{charge}",
        "object": "invoice_payment",
        "created": ago(3),
        "invoice": invoice,
        "payment": payment,
    }


def refund(id, charge, amount, **fields):
    paid = {
        "amount": amount,
        "charge": charge["id"],
        "currency": charge["currency"],
        "status": "succeeded",
        "reason": None,
    }
    return _base("refund", id, 0, paid | fields)


def dispute(id, charge):
    return _base("dispute", id, 0, {"charge": charge, "status": "needs_response"})
