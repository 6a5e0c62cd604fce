import pytest

from approvals.models import Approval, SandboxPayout
from handoffs.models import Handoff

QUEUE = "/admin/approvals/approval/"


@pytest.fixture
def page(ticket):
    return f"{QUEUE}{ticket.approval}/change/"


def post(client, page, **form):
    return client.post(page, form, follow=True).text


def test_the_page_holds_what_a_decision_needs(page, client, approver):
    client.force_login(approver)
    assert page in client.get(QUEUE).text
    html = client.get(page).text
    for fact in ("Please refund the tuner", "ch_5001: $282.50", "the window is 30 days", "Approve $15.50"):
        assert fact in html


def test_two_clicks_pay_once(ticket, page, client, approver):
    client.force_login(approver)
    assert "Refund $15.50 for Alice Example: approved" in post(client, page, step="approve", goods="came_back")
    post(client, page, step="approve", goods="came_back")
    assert "Nothing was changed. This is already" in post(client, page, step="reject", reason="No")
    assert (ticket.reaches("resolved").states, SandboxPayout.objects.count()) == (["paid"], 1)
    assert page not in client.get(QUEUE).text
    assert page in client.get(QUEUE, {"state": "paid"}).text


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"step": "approve"}, "Say whether the goods came back"),
        ({"step": "reject", "reason": " "}, "Give a reason"),
        ({"step": "reject", "reason": "a\x00"}, "Null characters"),
        ({"step": "claim"}, "not approved yet"),
        ({"step": "paid", "reference": "re_1"}, "no claim"),
        ({"state": "paid", "amount_minor": "1"}, "Step: This field is required"),
    ],
)
def test_an_incomplete_or_early_step_changes_nothing(page, client, approver, form, message):
    client.force_login(approver)
    before = list(Approval.objects.values())
    assert message in post(client, page, **form)
    assert list(Approval.objects.values()) == before


@pytest.mark.parametrize(
    ("form", "status"),
    [({"step": "paid", "reference": "re_1"}, "resolved"), ({"step": "failed", "reason": "Closed"}, "with_staff")],
)
def test_a_manual_payout_from_the_page(ticket, page, client, approver, settings, form, status):
    settings.PAYOUT_GATEWAY = "manual"
    client.force_login(approver)
    assert "Claim this payout" in post(client, page, step="approve", goods="need_not")
    assert "Refund $15.50 of charge ch_5001" in post(client, page, step="claim")
    post(client, page, **form)
    assert ticket.reaches(status).states == [form["step"]]


@pytest.mark.parametrize(
    ("group", "allowed"),
    [
        ("Approvers", {"queue", "decide", "ticket", "propose", "export", "pause"}),
        ("Support", {"queue", "ticket", "answer", "propose"}),
        ("Engineers", {"queue", "ticket", "log", "hop"}),
    ],
)
def test_each_group_can_do_its_own_job_and_no_other(ticket, page, client, staff, group, allowed):
    client.force_login(staff(group))
    ticket_page = f"/admin/tickets/ticket/{ticket.id}/change/"
    responses = {
        "queue": client.get(page),
        "ticket": client.get(ticket_page),
        "log": client.get("/admin/handoffs/handoff/"),
        "hop": client.get(f"/admin/handoffs/handoff/{Handoff.objects.first().id}/change/"),
        "users": client.get("/admin/auth/user/"),
        "limits": client.get("/admin/approvals/approverlimit/add/"),
        "thresholds": client.get("/admin/approvals/secondsignature/add/"),
        "propose": client.get(ticket_page.replace("change", "propose")),
        "export": client.get(f"{QUEUE}export/"),
        "pause": client.post(f"{QUEUE}pause/"),
        "decide": client.post(page, {"step": "reject", "reason": "No"}),
        "answer": client.post(ticket_page, {"body": "Hello"}),
    }
    assert {name for name, response in responses.items() if response.status_code != 403} == allowed
    assert all(response.status_code in (200, 302, 403) for response in responses.values())


def test_not_even_a_superuser_can_add_or_delete_an_approval(ticket, admin_client):
    assert admin_client.post(f"{QUEUE}add/").status_code == 403
    assert admin_client.post(f"{QUEUE}{ticket.approval}/delete/", {"post": "yes"}).status_code == 403
    admin_client.post(QUEUE, {"action": "delete_selected", "_selected_action": ticket.approval, "post": "yes"})
    assert ticket.fetch().states == ["pending"]


def test_a_visitor_is_sent_to_sign_in(ticket, page, client):
    assert client.post(page, {"step": "approve", "goods": "need_not"}).url.startswith("/admin/login/")
    assert ticket.fetch().states == ["pending"]
