"""Dates as people type them, as ranges of days that end no later than the message."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from agents.contracts import Period

MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
COUNTS = {
    "a": 1,
    "one": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "eight": 8,
    "nine": 9,
    "ten": 10,
}
_VAGUE_COUNTS = {"couple of": 2, "couple": 2, "few": 3}
_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NAMED = re.compile(rf"\b(?:({_DAY}) (?:of )?)?({_MONTH})\b\.?(?: (?:the )?({_DAY})\b)?(?:,? (20\d\d)\b)?")
_ISO = re.compile(r"\b(20\d\d)-(\d\d)-(\d\d)\b")
_NUMERIC = re.compile(r"\b(\d{1,2})/(\d{1,2})(?:/(\d{4}|\d\d))?\b|\b(\d{1,2})\.(\d{1,2})\.(\d{4})\b")
_AGO = re.compile(rf"\b(\d{{1,3}}|{'|'.join([*_VAGUE_COUNTS, *COUNTS])}) (day|week|month)s? (?:ago|back)\b")
_A_PAYMENT = "(invoice|receipt|bill|payment|charge|renewal|fee)s?"
_OF_LAST_YEAR = re.compile(rf"(?<!\bthe )\blast year (\w+ )?{_A_PAYMENT}\b|\b{_A_PAYMENT} (for|from|of) last year\b")
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30}


def without_dates(text: str) -> str:
    for pattern in (_ISO, _NUMERIC, _AGO):
        text = pattern.sub(" ", text)
    return _NAMED.sub(lambda match: " " if any(match.group(1, 3, 4)) else match[0], text)


def periods_in(text: str, today: date) -> tuple[Period, ...]:
    return (*_calendar_dates(text, today), *_relative_dates(text, today))


def _calendar_dates(text: str, today: date) -> Iterator[Period]:
    for year, month, day in _ISO.findall(text):
        yield from _period(today, int(month), int(day), int(year))
    for groups in _NUMERIC.findall(text):
        first, second, year = groups[:3] if groups[0] else groups[3:]
        # 03/04 could be either way round, so both count and the ledger settles it.
        for month, day in dict.fromkeys([(first, second), (second, first)]):
            yield from _period(today, int(month), int(day), int(year) % 100 + 2000 if year else None)
    for match in _NAMED.finditer(text):
        day, name, year = match[1] or match[3], match[2], match[4]
        is_verb = name in ("may", "mar") and not re.search(r"\b(in|for|from|of|the|my) $", text[: match.start()])
        if day or year or not is_verb:
            month = [month[:3] for month in MONTHS].index(name[:3]) + 1
            yield from _period(today, month, int(day.rstrip("stndrh")) if day else None, int(year) if year else None)
    for day in re.findall(r"\b(?:on|from) the (\d{1,2})(?:st|nd|rd|th)\b", _NAMED.sub("", text)):
        month_of = today if int(day) <= today.day else today.replace(day=1) - timedelta(days=1)
        yield from _period(today, month_of.month, int(day), month_of.year)


def _period(today: date, month: int, day: int | None, year: int | None) -> Iterator[Period]:
    with suppress(ValueError):  # No such date.
        year = year or today.year - ((month, day or 1) > (today.month, today.day))
        yield Period(
            first=date(year, month, day or 1), last=date(year, month, day or calendar.monthrange(year, month)[1])
        )


def _relative_dates(text: str, today: date) -> Iterator[Period]:
    def days_ago(most: int, least: int) -> Period:
        return Period(first=today - timedelta(days=most), last=today - timedelta(days=least), rough=True)

    for count, unit in _AGO.findall(text):
        days = (int(count) if count.isdigit() else (COUNTS | _VAGUE_COUNTS)[count]) * _UNIT_DAYS[unit]
        slack = max(_UNIT_DAYS[unit] // 2, 2 if count in _VAGUE_COUNTS else 1)
        yield days_ago(days + slack, days - slack)
    if "yesterday" in text:
        yield days_ago(1, 1)
    if "last week" in text:
        yield days_ago(14, 3)
    for index, weekday in enumerate(WEEKDAYS):
        if weekday in text:
            yield days_ago(*[(today.weekday() - index) % 7] * 2)
    if _OF_LAST_YEAR.search(text):
        yield Period(first=date(today.year - 1, 1, 1), last=date(today.year - 1, 12, 31), rough=True)
    if re.search(rf"\b((?<!\bthe )(?<!\bmy )last|previous) month(s (\w+ )?{_A_PAYMENT})?\b", text):
        end = today.replace(day=1) - timedelta(days=1)
        yield Period(first=end.replace(day=1), last=end, rough=True)
