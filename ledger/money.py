"""Money is a whole number of minor units beside an ISO 4217 code."""

from decimal import Decimal

from babel import numbers
from django.conf import settings
from django.utils.translation import to_locale


def to_major(amount_minor: int, currency: str) -> Decimal:
    return Decimal(amount_minor).scaleb(-numbers.get_currency_precision(currency))


def to_minor(amount: Decimal, currency: str) -> int:
    return round(amount.scaleb(numbers.get_currency_precision(currency)))


def format_money(amount_minor: int, currency: str) -> str:
    """As people write it: $128.50, €19.00, ¥4,800."""
    locale = to_locale(settings.LANGUAGE_CODE)
    return numbers.format_currency(to_major(amount_minor, currency), currency, locale=locale)
