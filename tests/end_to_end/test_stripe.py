"""Production with Stripe, where one process holds the key, and an approver who works the queue in a browser."""

import csv
import urllib.request

from playwright.sync_api import expect

from tests.end_to_end.conftest import DIRECT
from tests.end_to_end.test_demo import keep
from tests.servers import eventually
from tests.shop import CABLES, GUITAR, TUNER
from tests.stripe import fake

THRESHOLD = "from approvals.models import SecondSignature as S; S.objects.create(currency='USD', amount=200)"


def test_an_approver_works_through_the_queue_and_only_the_payout_worker_has_the_key(seamdesk, shop, staff_page):
    stripe = seamdesk.stack.enter_context(fake.serving())
    shop.order("5001", TUNER, CABLES).order("5002", GUITAR).plan().order("4001", GUITAR, delivered=70)
    stripe.mirror(shop)
    for amount in (100, 200, 300):
        shop.refund("ch_4001", amount, id=stripe.refund("ch_4001", amount)["id"])
    seamdesk.go_to_production()
    seamdesk.env |= {"SEAMDESK_GATEWAY": "stripe", "SEAMDESK_STRIPE_URL": stripe.url}
    seamdesk.output("migrate")
    seamdesk.load(shop)
    seamdesk.output("shell", "-c", THRESHOLD)
    passwords = {
        name: seamdesk.output("create_staff", name, "--group", "Approvers")
        for name in ("ann@example.com", "ben@example.com")
    }
    assert "needs SEAMDESK_STRIPE_KEY" in seamdesk.run("worker", "--queue", "payouts").stderr
    seamdesk.start("worker", "--queue", "agents")
    seamdesk.start("worker", "--queue", "payouts", SEAMDESK_STRIPE_KEY=fake.WRITE_KEY)
    seamdesk.serve(SEAMDESK_STRIPE_WEBHOOK_SECRET=fake.WEBHOOK_SECRET)
    asks = (
        "Refund the tuner",
        "Refund the cables",
        "Refund my last plan payment",
        "Refund order 5002",
        "Cancel my plan",
    )
    tickets = [seamdesk.send(text).settled() for text in asks]

    ann, ben = (staff_page(*account) for account in passwords.items())
    expect(ann.locator(".total")).to_have_text("$311.50 in 4 refunds")
    expect(ann.locator("select[name=action], input.action-select")).to_have_count(0)
    keep(ann, "stripe-queue")
    ann.get_by_role("link", name="Refund $15.50").click()
    expect(ann.get_by_text("3 in the last 180 days")).to_be_visible()
    ann.get_by_label("The goods came back").check()
    ann.get_by_role("button", name="Approve $15.50").dblclick()

    expect(ann.get_by_role("heading", name="Refund $27.00")).to_be_visible()
    ann.get_by_label("The goods came back").check()
    ann.get_by_text("A lower amount").click()
    ann.get_by_label("Amount in USD").fill("18")
    ann.get_by_label("Amount in USD").press("Enter")
    ann.get_by_label("Reason for approving less").fill("Two of the three came back.")
    keep(ann, "stripe-approve-less")
    ann.get_by_role("button", name="Approve less").click()

    expect(ann.get_by_role("heading", name="Refund $29.00")).to_be_visible()
    ann.get_by_label("Reason for rejecting").fill("The plan was in daily use.")
    ann.get_by_role("button", name="Reject").click()
    ann.get_by_label("The goods came back").check()
    ann.get_by_role("button", name="Approve $240.00").click()
    ann.get_by_role("button", name="Approve the cancellation").click()
    expect(ann.get_by_text("needs a second signature", exact=True)).to_be_visible()
    eventually(
        lambda: (
            [ticket.fetch().states for ticket in tickets] == [["paid"], ["paid"], ["rejected"], ["pending"], ["paid"]]
        )
    )

    ben.get_by_role("link", name="Refund $240.00").click()
    keep(ben, "stripe-second-signature")
    stripe.new_refunds_are = "pending"
    ben.get_by_role("button", name="Approve $240.00").click()
    eventually(lambda: "is processing it" in tickets[3].fetch().reply)
    assert sorted(stripe.refunded()[3:]) == [1550, 1800, 24000]

    [first] = [refund for refund in stripe.refunds if refund["amount"] == 1550]
    first.update(status="failed", failure_reason="expired_or_canceled_card")
    body, headers = fake.signed_event("evt_1", first)
    DIRECT.open(urllib.request.Request(f"{seamdesk.url}/webhooks/stripe", body.encode(), headers))
    assert "has now told us that it failed" in tickets[0].reaches("with_staff").reply
    assert seamdesk.run("reconcile", SEAMDESK_STRIPE_KEY=fake.READ_KEY).returncode == 0

    ben.goto(f"{seamdesk.url}/admin/approvals/approval/?state=all")
    expect(ben.locator(".field-state_shown")).to_have_text(
        ["failed after it was paid", "paid", "rejected", "pending at the provider", "done"]
    )
    with ben.expect_download() as download:
        ben.get_by_role("link", name="Export this list").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["provider_reference"] == first["id"]
    ben.get_by_role("button", name="Pause payouts").click()
    ben.get_by_role("link", name="All", exact=True).first.click()
    keep(ben, "stripe-all-paused")
    ben.get_by_role("link", name="Refund $15.50").click()
    keep(ben, "stripe-reversed")
    ben.get_by_role("link", name="The whole ticket").click()
    ben.get_by_role("link", name="Propose a refund").click()
    ben.get_by_role("link", name="$42.50 on").click()
    ben.get_by_label("Amount in USD").fill("15.50")
    ben.get_by_label("Clip tuner").fill("1")
    ben.get_by_label("Reason, for the approver").fill("The first refund failed. Her bank has mended the card.")
    keep(ben, "stripe-propose")
    ben.get_by_role("button", name="Propose").click()
    expect(ben.get_by_text("Refund $15.50 waits for approval.")).to_be_visible()
