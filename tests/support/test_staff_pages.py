import io

import pytest
from django.core.management import CommandError, call_command

from handoffs.models import Handoff, Run
from support.tickets.models import Message
from tests.servers import eventually

LOG = "/admin/handoffs/handoff/"


def page_of(ticket):
    return f"/admin/tickets/ticket/{ticket.id}/change/"


@pytest.fixture
def support(client, staff):
    client.force_login(staff("Support"))
    return client


def test_a_person_sees_why_a_ticket_came_and_can_answer_and_resolve_it(shop, write, support):
    shop.order(delivered=None).load()
    ticket = write("Refund my order")
    html = support.get(page_of(ticket)).text
    assert "no delivery of order 5001" in html
    assert "Charge ch_5001: $282.50" in html

    support.post(
        page_of(ticket), {"body": "I've stopped the parcel.", "resolve": "", "seen": Message.objects.last().id}
    )
    assert (ticket.fetch().status, ticket.reply) == ("resolved", "I've stopped the parcel.")
    assert "30 days" in ticket.say("What's your refund policy?").reply


def test_once_a_person_has_replied_triage_is_silent_even_in_a_run_under_way(shop, send, support, tamper, gate):
    shop.order().load()
    tamper("refunds", gate.before)
    ticket = send("Refund my order")
    gate.wait()
    support.post(page_of(ticket), {"body": "I'll take this."})
    gate.open()
    assert ticket.send("Refund the tuner").fetch().status == "with_staff"

    eventually(lambda: not Run.objects.filter(closed_at=None).exists())
    assert (ticket.fetch().status, ticket.replies, ticket.states) == ("with_staff", ["I'll take this."], [])


def test_a_stale_page_cannot_resolve_a_ticket_and_keeps_the_draft(write, support):
    ticket = write("Get me a human")
    seen = Message.objects.last().id
    ticket.say("It's urgent")
    html = support.post(page_of(ticket), {"body": "All sorted!", "resolve": "", "seen": seen}).text
    assert "has written again" in html
    assert "All sorted!</textarea>" in html
    assert (ticket.fetch().status, Message.objects.filter(author="staff").count()) == ("with_staff", 0)


def test_the_log_lists_hops_and_finds_them_by_run_or_ticket(shop, write, client, staff):
    shop.plan().load()
    ticket, _ = write("Send my invoice"), write("Get me a human")
    client.force_login(staff("Engineers"))
    assert len(client.get(LOG).context["cl"].result_list) == 2
    for term in (ticket.id, ticket.ticket["handoffs"][0]["run_id"]):
        assert [hop.receiver for hop in client.get(LOG, {"q": term}).context["cl"].result_list] == ["billing"]


def test_a_customers_markup_is_text_on_every_page(shop, write, admin_client):
    shop.order().load()
    markup = "1<2 &lt;img src=x&gt; <script>alert(1)</script>"
    ticket = write(f"Refund my order. How do I change my password {markup}?", subject=markup)
    pages = ["/admin/tickets/ticket/", page_of(ticket), LOG, f"/admin/approvals/approval/{ticket.approval}/change/"]
    for page in pages + [f"{LOG}{hop.id}/change/" for hop in Handoff.objects.all()]:
        response = admin_client.get(page)
        assert response.status_code == 200
        assert "<script>alert" not in response.text
        assert "<img src=x" not in response.text


def test_create_staff_prints_a_password_that_signs_in(transactional_db, client):
    def create(*args):
        call_command("create_staff", *args, stdout=(out := io.StringIO()), stderr=io.StringIO())
        return out.getvalue().strip()

    password = create("Dana@Example.com", "--group", "Support")
    assert create("dana@example.com", "--group", "engineers") == ""
    assert client.post("/admin/login/", {"username": "Dana@Example.com", "password": password}).status_code == 302
    assert client.get(LOG).status_code == 200
    with pytest.raises(CommandError, match="Approvers"):
        create("dana@example.com", "--group", "Bosses")
    with pytest.raises(CommandError, match="not an email address"):
        create("dana", "--group", "Support")
