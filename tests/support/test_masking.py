import json

import pytest
from django.apps import apps
from hypothesis import given
from hypothesis import strategies as st

from support.tickets.masking import masked

MASKED = {
    "Card 4000056655665556.": "Card [card ending 5556].",
    "it's 4000 0566 5566 5556 12/29 cvc 314": "it's [card ending 5556] 12/29 cvc [hidden]",
    "order 5001 5555-5555-5555-4444": "order 5001 [card ending 4444]",
    "Amex 3782 822463 10005, CVV: 1234": "Amex [card ending 0005], CVV: [hidden]",
    "6011\u00a01111\u00a01111\u00a01117": "[card ending 1117]",
    "4000\n0566\n5566\n5556": "[card ending 5556]",
    "４００００５６６５５６６５５５６": "[card ending 5556]",
    "4000056655665556 5555555555554444": "[card ending 5556] [card ending 4444]",
    "my card number is 4000 0566 5566 5557": "my card number is [card ending 5557]",
    "4000056655665556|12|2029|314": "[card ending 5556]|[hidden]",
    "4000 0566 5566 5556 12/29 314, thanks": "[card ending 5556] [hidden], thanks",
    "4000, 0566, 5566, 5557 is my card": "[card ending 5557] is my card",
    "the three digits on the back are 314": "the three digits on the back are [hidden]",
    "I changed my password to Tr0mbone and it fails": "I changed my password to [hidden] and it fails",
    "Tr0mbone is my new password": "[hidden] is my new password",
    "**Password:** trombone. Help!": "**Password:** [hidden]. Help!",
    "my key is " + "0a" * 12: "my key is [hidden]",
    "My password is tr0mbone! Please refund.": "My password is [hidden] Please refund.",
    "password: trombone\nThanks": "password: [hidden]\nThanks",
    'the password is "low brass section"': 'the password is "[hidden]"',
    "my PIN is 8841": "my PIN is [hidden]",
    "key sk_" + "live_" + "x1" * 12 + " was charged": "key [hidden] was charged",
    "Authorization: Bearer " + "a1" * 12: "Authorization: Bearer [hidden]",
    "postgres://me:s3same@db.example.com/shop": "postgres://me:[hidden]@db.example.com/shop",
    "-----BEGIN RSA PRIVATE KEY-----\nabc\ndef\n-----END RSA PRIVATE KEY-----\nok": "[hidden]\nok",
}
UNTOUCHED = [
    "Refund order 5123456789012, placed 2026-12-01, for $1,249.00",
    "Order 402-1234567-1234562 never came",
    "Tracking 9400 1000 0000 4242 4242 42, call +44 20 7946 0958",
    "The card ending 4242 was charged 29.00 29.00 29.00 29.00",
    "My password is wrong, and the token expired.",
    "I need a password reset. The pin broke off the brooch.",
    "On my card: 29.00 29.00 29.00 29.00",
    "Orders 4000 0566 5566 5556 are late",
    "Refund the guitar strap pin 5001. The bridge pin is 1200 yen",
    "I changed my password 2026-12-01. Refund AB12345",
    "Forgot password: please cancel my plan",
    "I bought a token: ORD-5001",
    "Invoice INV-4000056655665557",
]


@pytest.mark.parametrize("text", MASKED)
def test_cards_and_secrets_are_masked(text):
    assert masked(text) == MASKED[text]


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_triage_needs_is_left_alone(text):
    assert masked(text) == text


@given(
    st.text("0123456789", min_size=14, max_size=14), st.sampled_from(["", " ", "-", ".", " - "]), st.text("abc ,.:#\n")
)
def test_any_visa_number_is_masked_however_it_is_spaced(body, gap, around):
    doubled = "0246813579"
    total = sum(int(doubled[int(digit)] if place % 2 == 0 else digit) for place, digit in enumerate("4" + body))
    number = f"4{body}{-total % 10}"
    text = around + gap.join(number[start : start + 4] for start in range(0, 16, 4)) + around
    assert masked(text) == f"{around}[card ending {number[-4:]}]{around}"


def test_no_table_holds_a_pasted_card_or_password_and_the_request_is_still_understood(shop, write):
    shop.order().load()
    ticket = write(
        "Please refund the tuner to my card 4000 0566 5566 5556. My password is tr0mbone.", subject="4000056655665556"
    ).say("It is 4000-0566-5566-5556")
    assert ticket.pending == [("ch_5001", 1550)]
    stored = json.dumps([list(model.objects.values()) for model in apps.get_models()], default=str)
    assert "[card ending 5556]" in stored
    assert [secret for secret in ("0566 5566", "0566-5566", "05665566", "tr0mbone") if secret in stored] == []


@pytest.mark.parametrize("aside", ["Card 4000 0566 5566 5556 cvc 314", "My PIN is 8841", "api key: " + "0a" * 12])
def test_a_masked_aside_is_not_read_as_a_request(shop, write, aside):
    shop.order(delivered=None).load()
    assert write(f"Has my guitar shipped? {aside}").reply == write("Has my guitar shipped?").reply
