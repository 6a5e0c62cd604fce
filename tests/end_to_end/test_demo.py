"""The newcomer's story, in a real browser."""

import json
import re

from playwright.sync_api import expect

from tests.end_to_end.looking import keep, watch_for_errors


def test_a_visitor_writes_a_ticket_approves_its_refund_and_sees_the_customer_told(seamdesk, browser, staff_page):
    # The demo must ignore a real database, even one that is configured.
    server = seamdesk.serve("demo", DATABASE_URL="postgresql://127.0.0.1:1/real", REDIS_URL="redis://127.0.0.1:1")
    email, password = re.search(r"Staff email +(\S+)\s+Staff password +(\S+)", seamdesk.log.read_text()).groups()

    customer = browser.new_page(viewport={"width": 1280, "height": 800})
    errors = watch_for_errors(customer)
    customer.goto(seamdesk.url)
    expect(customer.get_by_role("button")).to_have_count(36)
    expect(customer.get_by_role("button", name="1 ticket")).to_have_count(17)
    keep(customer, "pick-a-customer")
    customer.get_by_role("button", name="Bruno").click()
    keep(customer, "portal")
    customer.get_by_label("How can we help?").fill("One of the flasks leaks <b>badly</b>. Could I get a refund for it?")
    customer.get_by_role("button", name="Send").click()
    expect(customer.get_by_text("approve a refund of $18.00")).to_be_visible()
    expect(customer.get_by_text("<b>badly</b>")).to_be_visible()
    customer.evaluate("window.neverReloaded = true")
    customer.get_by_label("Write back").fill("A draft")

    staff = staff_page(email, password)
    staffs_errors = watch_for_errors(staff)
    keep(staff, "queue")
    staff.get_by_role("link", name="Refund $18.00").click()
    decision = staff.url
    keep(staff, "approval")
    staff.get_by_label("The goods need not come back").check()
    staff.get_by_role("button", name="Approve $18.00").dblclick()

    expect(customer.get_by_text("Your refund of $18.00 has been paid")).to_have_count(1)
    expect(customer.get_by_text("Resolved")).to_be_visible()
    expect(customer.get_by_label("Write back")).to_have_value("A draft")
    assert customer.evaluate("window.neverReloaded")
    keep(customer, "customer-told")

    staff.goto(decision)
    staff.get_by_role("link", name="The handoffs behind it").click()
    expect(staff.locator("td.field-receiver")).to_have_text(["approvals", "refunds", "billing"])
    keep(staff, "handoff-log")
    staff.get_by_role("link", name="Apply the policy").click()
    expect(staff.get_by_text("No hop failed a check")).to_be_visible()
    expect(staff.locator(".sequence .lanes span")).to_have_text(["triage", "billing", "refunds", "approvals"])
    keep(staff, "clean-run")
    staff.get_by_role("link", name="Seam health").click()
    expect(staff.get_by_text("5 runs had a fault put in on purpose")).to_be_visible()
    keep(staff, "seam-health")
    staff.get_by_role("link", name="2.6 Says one thing").click()
    staff.get_by_role("link", name="second try").click()
    expect(staff.get_by_role("heading", name="First fault: hop 2, triage → refunds")).to_be_visible()
    expect(staff.get_by_text("This fault was put in on purpose")).to_be_visible()
    keep(staff, "faulty-run")
    staff.locator("#hop-1").get_by_role("link", name="charge").click()
    keep(staff, "record")
    staff.get_by_role("link", name="Notices 11 new").click()
    keep(staff, "notices")
    staff.goto(f"{seamdesk.url}/admin/tickets/ticket/")
    assert sorted(staff.locator("td .badge").all_inner_texts()) == (
        ["resolved"] * 6 + ["waiting approval"] * 5 + ["waiting customer"] * 2 + ["with staff"] * 5
    )
    keep(staff, "tickets")
    staff.get_by_role("link", name="dispute it with my bank").click()
    keep(staff, "escalated-ticket")

    told = customer.url.partition("?")[0]
    customer.get_by_role("link", name="Switch customer").click()
    customer.get_by_role("button", name="Ada").click()
    assert [customer.request.get(url).status for url in (told, f"{told}thread")] == [404, 404]
    assert errors + staffs_errors == []

    server.terminate()
    assert server.wait(30) == 0
    seamdesk.serve("demo")
    assert seamdesk.log.read_text().count(password) == 2
    staff.goto(f"{seamdesk.url}/admin/tickets/ticket/")
    expect(staff.get_by_text("18 tickets")).to_be_visible()
    demo_refunds = json.loads(seamdesk.output("export_ledger", SEAMDESK_DEMO="1"))["refunds"]
    assert [row["amount_minor"] for row in demo_refunds if row["status"] == "succeeded"] == [1800]
    assert json.loads(seamdesk.output("export_ledger"))["customers"] == []
