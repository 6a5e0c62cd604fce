"""Money is a whole number of minor units beside an ISO 4217 code."""

from decimal import Decimal

from babel import numbers
from django.conf import settings

# ISO 4217's exponents, where they are not 2. Babel's are for display, and give the forint and the rupiah none.
EXPONENTS = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
    **dict.fromkeys(["CLF", "UYW"], 4),
}


def exponent_of(currency: str) -> int:
    return EXPONENTS.get(currency, 2)


def to_major(amount_minor: int, currency: str) -> Decimal:
    return Decimal(amount_minor).scaleb(-exponent_of(currency))


def to_minor(amount: Decimal, currency: str) -> int:
    return round(amount.scaleb(exponent_of(currency)))


def format_money(amount_minor: int, currency: str) -> str:
    """As people write it, and never rounded: $128.50, €19.00, ¥4,800."""
    return numbers.format_currency(
        to_major(amount_minor, currency), currency, locale=settings.LOCALE, decimal_quantization=False
    )
