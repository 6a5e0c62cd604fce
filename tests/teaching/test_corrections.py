from support.tickets.models import Correction, Message


def page_of(ticket):
    return f"/admin/tickets/ticket/{ticket.id}/change/"


def form_of(ticket, author="customer", under=None):
    message = Message.objects.get(ticket_id=ticket.id, author=author)
    return f"/admin/tickets/ticket/{(under or ticket).id}/correct/{message.id}/"


def test_support_corrects_a_reading_changes_it_and_removes_it(write, client, staff):
    ticket = write("What is your refund policy?")
    before = ticket.ticket
    client.force_login(staff("Support"))
    assert "Read as refund policy (" in client.get(page_of(ticket)).text

    def choose(intent):
        return client.post(form_of(ticket), {"intent": intent}, follow=True).text

    assert "support@example.com corrected it to human request" in choose("human_request")
    assert "corrected it to nothing" in choose("none")
    assert "Nothing was saved" in choose("pizza")
    assert client.get(form_of(ticket)).url == page_of(ticket)
    assert (Correction.objects.get().intent, ticket.fetch().ticket) == ("none", before)
    assert "The correction is removed" in choose("")
    assert "Nothing was saved" in choose("")
    assert not Correction.objects.exists()


def test_only_support_corrects_and_only_a_customers_message_on_that_ticket(write, client, staff):
    ticket, other = write("Get me a human"), write("What is your refund policy?")
    assert client.post(form_of(ticket), {"intent": "other"}).url.startswith("/admin/login/")
    for group in ("Approvers", "Engineers"):
        client.force_login(staff(group))
        assert "Save correction" not in client.get(page_of(ticket)).text
        assert client.post(form_of(ticket), {"intent": "other"}).status_code == 403
    client.force_login(staff("Support"))
    assert "Save correction" in client.get(page_of(ticket)).text
    for form in (form_of(ticket, under=other), form_of(ticket, author="triage")):
        assert client.post(form, {"intent": "other"}).status_code == 404
    assert not Correction.objects.exists()
