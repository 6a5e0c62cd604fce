"""Where payouts go. With `manual` there is no gateway to call: staff pay elsewhere and record it."""

from approvals.gateways.base import Gateway
from approvals.gateways.sandbox import Sandbox
from approvals.gateways.stripe import Stripe

MANUAL = "manual"
GATEWAYS: dict[str, Gateway] = {"sandbox": Sandbox(), "stripe": Stripe()}
