"""The far end of Stripe's API, on loopback. It keeps books, and honours and forgets idempotency keys as Stripe does."""

import hashlib
import hmac
import json
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.stripe import objects

WRITE_KEY, READ_KEY, WEBHOOK_SECRET = "sk_test_write", "rk_test_read", "whsec_tests"


class Refusal(Exception):
    def __init__(self, status, code=None, kind="invalid_request_error"):
        self.answer = status, {"error": {"type": kind, "code": code, "message": f"Refused with {code or status}"}}


class Hangup(Exception):
    """The connection closes with no answer."""


def raising(error):
    def mishap():
        raise error

    return mishap


class FakeStripe:
    """`before`, `during` and `after` hold one-off mishaps by "METHOD resource".

    One `before` comes ahead of the idempotency key, one `during` with the key taken and nothing done, and one `after`
    with the work done. What is raised `during` or `after` is stored under the key, as Stripe stores even a 500.
    """

    def __init__(self):
        self.url, self.lock = "", threading.RLock()
        self.reset()

    def reset(self):
        self.tables, self.keys, self.requests = defaultdict(dict), {}, []
        self.before, self.during, self.after = defaultdict(list), defaultdict(list), defaultdict(list)
        self.new_refunds_are, self.page_size = "succeeded", 100
        self.add(objects.product("prod_studio", "Studio monthly"))

    def add(self, *added):
        for found in added:
            self.tables[f"{found['object']}s"][found["id"]] = found
        return added[-1]

    def mirror(self, shop):
        """Take on the shop's charges and plans, as if Stripe had made them."""
        for row in shop.data["subscriptions"]:
            self.add(objects.subscription(row["id"], row["customer"], row["amount_minor"]))
        for row in shop.data["charges"]:
            self.add(objects.charge(row["id"], row["customer"], row["amount_minor"], currency=row["currency"].lower()))

    def refund(self, charge_id, amount, **fields):
        """Also for one made in Stripe's dashboard."""
        with self.lock:
            charge = self._find("charges", charge_id)
            if charge["disputed"]:
                raise Refusal(400, "charge_disputed")
            if amount > charge["amount_captured"] - sum(self.refunded(charge_id)):
                raise Refusal(400, "amount_too_large")
            fields = {"status": self.new_refunds_are} | fields
            return self.add(objects.refund(f"re_{len(self.refunds) + 1}", charge, amount, **fields))

    def dispute(self, charge_id):
        self.tables["charges"][charge_id]["disputed"] = True
        return self.add(objects.dispute(f"dp_{charge_id}", charge_id))

    def forget_keys(self):
        """What Stripe does after 24 hours."""
        self.keys.clear()

    @property
    def refunds(self):
        return list(self.tables["refunds"].values())

    def refunded(self, charge_id=None):
        alive = [refund for refund in self.refunds if refund["status"] not in ("failed", "canceled")]
        return [refund["amount"] for refund in alive if charge_id in (None, refund["charge"])]

    @property
    def writes(self):
        return [request for request in self.requests if request.startswith("POST")]

    def handle(self, method, path, params, headers):
        resource, _, object_id = path.removeprefix("/v1/").partition("/")
        name, secret = f"{method} {resource}", headers["Authorization"].removeprefix("Bearer ")
        self.requests.append(name)
        if secret not in (WRITE_KEY, READ_KEY) or (method == "POST" and secret == READ_KEY):
            raise Refusal(403 if secret == READ_KEY else 401)
        self._suffer(self.before, name)
        if method == "GET":
            with self.lock:
                return 200, self._find(resource, object_id) if object_id else self._list(resource, params)
        key = headers["Idempotency-Key"]
        with self.lock:
            if key in self.keys:
                return self._replay(self.keys[key], (path, params))
            self.keys[key] = stored = {"request": (path, params), "answer": None}
        try:
            self._suffer(self.during, name)
            stored["answer"] = 200, json.loads(json.dumps(self._write(resource, object_id, params)))
            self._suffer(self.after, name)
        except Refusal as refusal:
            stored["answer"] = refusal.answer
        return stored["answer"]

    def _replay(self, stored, request):
        if stored["request"] != request:
            raise Refusal(400, kind="idempotency_error")
        if stored["answer"] is None:
            raise Refusal(409, "idempotency_key_in_use")
        return stored["answer"]

    def _suffer(self, mishaps, name):
        with self.lock:
            mishap = mishaps[name].pop(0) if mishaps[name] else None
        if mishap:
            mishap()

    def _write(self, resource, object_id, params):
        metadata = {name[9:-1]: value for name, value in params.items() if name.startswith("metadata[")}
        if resource == "refunds":
            return self.refund(params["charge"], int(params["amount"]), metadata=metadata, reason=params["reason"])
        plan = self._find(resource, object_id)
        if plan["status"] == "canceled" or params["cancel_at_period_end"] != "true":
            raise Refusal(400)
        ends = plan["items"]["data"][0]["current_period_end"]
        plan.update(cancel_at_period_end=True, cancel_at=ends, canceled_at=objects.ago(0), metadata=metadata)
        return plan

    def _find(self, resource, object_id):
        if object_id not in self.tables[resource]:
            raise Refusal(404, "resource_missing")
        return self.tables[resource][object_id]

    def _list(self, resource, params):
        found = list(self.tables[resource].values())[::-1]
        if after := params.get("starting_after"):
            found = found[found.index(self._find(resource, after)) + 1 :]
        filters = {
            "charge": lambda o, value: o["charge"] == value,
            "created[gte]": lambda o, value: o["created"] >= int(value),
            "payment[payment_intent]": lambda o, value: o["payment"]["payment_intent"] == value,
        }
        found = [o for o in found if all(fits(o, params[name]) for name, fits in filters.items() if name in params)]
        if resource == "subscriptions" and params.get("status") != "all":
            found = [o for o in found if o["status"] != "canceled"]
        size = min(int(params.get("limit", 10)), self.page_size)
        page = [self._expanded(o, params.get("expand[0]")) for o in found[:size]]
        return objects.listed(page, f"/v1/{resource}") | {"has_more": len(found) > size}

    def _expanded(self, found, path):
        if path == "data.invoice":
            return found | {"invoice": self.tables["invoices"][found["invoice"]]}
        payments = [
            payment for payment in self.tables["invoice_payments"].values() if payment["invoice"] == found["id"]
        ]
        return found | {"payments": objects.listed(payments)} if path == "data.payments" else found


def signed_event(event_id, stripe_object, *, secret=WEBHOOK_SECRET, age=0):
    """A webhook's body and headers."""
    event = {
        "id": event_id,
        "object": "event",
        "type": f"{stripe_object['object']}.updated",
        "data": {"object": stripe_object},
    }
    body, moment = json.dumps(event), int(time.time() - age)
    signature = hmac.new(secret.encode(), f"{moment}.{body}".encode(), hashlib.sha256).hexdigest()
    return body, {"Stripe-Signature": f"t={moment},v1={signature}"}


@contextmanager
def serving():
    fake = FakeStripe()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            try:
                status, answer = fake.handle(self.command, url.path, dict(parse_qsl(url.query or body)), self.headers)
            except Refusal as refusal:
                status, answer = refusal.answer
            except Hangup:
                return
            with suppress(ConnectionError):  # The caller may have been killed meanwhile.
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield fake
        server.shutdown()
