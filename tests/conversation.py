"""A ticket as an API client sees it, whether the server is in this process or another."""

from tests.servers import eventually
from tests.shop import ALICE


class Conversation:
    def __init__(self, call, text, email=ALICE, peek=None, **fields):
        """`peek` gives a ticket's status cheaply, so that waiting does not slow a worker in the same process."""
        self.call, self.peek = call, peek
        self.id = call("/api/v1/tickets", {"customer_email": email, "body": text, **fields})["id"]

    def send(self, text):
        self.call(f"/api/v1/tickets/{self.id}/messages", {"body": text})
        return self

    def say(self, text):
        return self.send(text).settled()

    def fetch(self):
        self.ticket = self.call(f"/api/v1/tickets/{self.id}")
        return self

    def settled(self):
        return self._wait_for(lambda status: status != "working")

    def reaches(self, status):
        return self._wait_for(lambda now: now == status)

    def _wait_for(self, fits):
        eventually(lambda: (self.peek is None or fits(self.peek(self.id))) and fits(self.fetch().status))
        return self

    @property
    def status(self):
        return self.ticket["status"]

    @property
    def replies(self):
        return [message["body"] for message in self.ticket["messages"] if message["author"] != "customer"]

    @property
    def reply(self):
        return self.replies[-1]

    @property
    def route(self):
        return [handoff["to"] for handoff in self.ticket["handoffs"]]

    @property
    def states(self):
        return [approval["state"] for approval in self.ticket["approvals"]]

    @property
    def approval(self):
        return self.ticket["approvals"][-1]["id"]

    @property
    def pending(self):
        """What waits for approval: (charge, amount) for a refund, and the subscription for a cancellation."""
        waiting = [approval for approval in self.ticket["approvals"] if approval["state"] == "pending"]
        return sorted((a.get("subscription") or (a["charge"], a["amount_minor"]) for a in waiting), key=str)
