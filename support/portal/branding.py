"""The business's colour, made into a few that stay readable."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control

Colour = tuple[float, ...]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
# WCAG asks for 4.5. Links also stand on tinted ground, which takes a little away.
LINK_CONTRAST = 6


@cache_control(max_age=300)
def stylesheet(request: HttpRequest) -> HttpResponse:
    variables = "".join(f"--{name}: {_hex(colour)}; " for name, colour in palette(settings.BRAND_COLOUR).items())
    return HttpResponse(f":root {{ {variables}}}\n", content_type="text/css")


def palette(code: str) -> dict[str, Colour]:
    digits = code.lstrip("#")
    digits = "".join(digit * 2 for digit in digits) if len(digits) == 3 else digits
    brand = link = tuple(channel / 255 for channel in bytes.fromhex(digits))
    while contrast(link, WHITE) < LINK_CONTRAST:
        link = tuple(channel * 0.95 for channel in link)
    return {
        "brand": brand,
        "on-brand": max(WHITE, BLACK, key=lambda text: contrast(text, brand)),
        "link": link,
        "tint": tuple(0.91 + 0.09 * channel for channel in brand),
    }


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour)
    return float(sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), linear, strict=True)))


def _hex(colour: Colour) -> str:
    return f"#{bytes(round(channel * 255) for channel in colour).hex()}"
