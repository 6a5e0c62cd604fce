"""PostgreSQL and Redis, with the web server and each worker in a process of its own."""

import json
from contextlib import ExitStack

from tests import servers
from tests.servers import eventually


def test_a_refund_is_paid_once_though_a_worker_dies_and_redis_loses_everything(seamdesk, shop, staff_page):
    first_redis, port = seamdesk.stack.enter_context(ExitStack()), servers.free_port()
    seamdesk.go_to_production(first_redis.enter_context(servers.redis(port)))
    assert "Run `seamdesk migrate` first" in seamdesk.run("export_ledger").stderr
    seamdesk.output("migrate")
    seamdesk.load(shop.order())
    password = seamdesk.output("create_staff", "dana@example.com", "--group", "Approvers")

    seamdesk.start("serve", "--port", seamdesk.port)
    assert eventually(seamdesk.health) == "no agent worker is running"
    stalling, stalled = seamdesk.stalling()
    doomed = seamdesk.start("worker", "--queue", "agents", SEAMDESK_LEASE_SECONDS="2", **stalling)
    seamdesk.start("worker", "--queue", "payouts")
    eventually(lambda: seamdesk.health() == "ok")
    refund = seamdesk.send("Please refund the tuner")
    eventually(stalled.exists)

    doomed.kill()
    first_redis.close()
    assert seamdesk.health() == "the broker does not answer"
    question = seamdesk.send("How long do I have to return things?")
    seamdesk.stack.enter_context(servers.redis(port))
    seamdesk.start("worker", "--queue", "agents")

    assert "30 days" in question.settled().reply
    assert (refund.settled().pending, refund.route) == ([("ch_5001", 1550)], ["billing", "refunds", "approvals"])
    page = staff_page("dana@example.com", password)
    page.get_by_role("link", name="Refund $15.50").click()
    page.get_by_label("The goods came back").check()
    page.get_by_role("button", name="Approve $15.50").click()

    assert "has been paid" in refund.reaches("resolved").reply
    refunds = json.loads(seamdesk.output("export_ledger"))["refunds"]
    assert [(row["charge"], row["amount_minor"]) for row in refunds] == [("ch_5001", 1550)]
    assert not (seamdesk.folder / "home" / "seamdesk.sqlite3").exists()
