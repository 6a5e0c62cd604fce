"""Phrases that may name an item. The reader has no catalogue; billing matches them against the ledger."""

import re
from collections.abc import Iterator
from typing import Literal

from agents.contracts import MAX_WORDS_LENGTH, Mention, Role
from agents.language.words import DETERMINERS, FUNCTION_WORDS, stem, stems, word_set
from agents.triage.reader.periods import COUNTS, MONTHS, WEEKDAYS

_VERBS = word_set(
    """want wanted like need get got give send sending sent take took return returning returned refund refunded
    refunding reimburse cancel keep keeping kept ordered bought purchased received arrived came paid charged billed
    went going broke stopped keeps stays works leaks fit fits looks turned showed make gives issue process put think
    thought meant changed"""
)
# Words that a request to any shop might hold. A phrase that ends in one is not taken for a product.
_GENERIC = frozenset(
    stems(
        """order purchase item thing product good goods stuff everything anything something nothing all rest lot
        one other two both
        parcel package box packaging delivery shipment shipping postage label address courier post mail
        money cash fund refund return reimbursement payment charge transaction amount price cost total sum fee bill
        invoice receipt statement balance difference remainder part half full whole value credit debit dollar buck euro
        pound yen cent card account bank method
        paypal visa mastercard source way number id reference
        subscription sub plan membership renewal trial service pro basic team premium monthly yearly annual period cycle
        day week month year time morning evening moment today yesterday date window policy earliest convenience
        mind mistake accident error problem issue fault damage defect reason trouble inconvenience hassle matter case
        request help question favour favor chance possibility option process step instruction detail email message
        ticket company shop store site website app customer support quality size colour color condition gift present
        wife husband son daughter mum mom dad mother father friend partner kid child family boss accountant
        first second third last latest recent previous same wrong pair set piece unit couple bit asap thank thanks
        possible immediately instead rather kindly well right away ever whatever much more anyway""",
    )
) | {*MONTHS, *WEEKDAYS}
_DEAREST = re.compile(r"\b((more|most) (expensive|costly)|pricier|priciest|dearer|dearest|higher.priced)\b")
_CHEAPEST = re.compile(r"\b((less|least) (expensive|costly)|cheaper|cheapest|lower.priced)\b")
_ONE_OF = re.compile(
    r"\b(\d|one|two|three|four|five) (?:out )?of (?:the |my |these |those )?(?:(?:\d|two|three|four|five) )?"
)
_LONE_ONE = re.compile(
    r"\b(one of (them|these|those|which|the (two|pair)\b(?! \w))|"
    r"(that|this|only|just|for|refund|return|but|and) one\b(?! of)"
    r"(?= (is|was|has|had|arrived|came|back|please|only)\b|\W*$))|^one (is|was|has|had|arrived|came)\b"
)


def mentions_in(clause: str, role: Role) -> list[Mention]:
    mentions: list[Mention] = []
    for words, opener, quantity in _phrases(clause):
        head = stem(words[-1])
        specific = head not in _GENERIC and not any(character.isdigit() for character in head)
        if words[-1] in ("one", "ones") and len(words) > 1 and mentions:
            # "Two tablets, and I'll return the black one."
            earlier = mentions.pop()
            words, specific, quantity = [*words[:-1], *earlier.words.split()], earlier.definite, 1
        elif opener in ("in", "with") and mentions:
            # "The tablet in black": the detail belongs to the thing before it.
            mentions[-1] = mentions[-1].model_copy(
                update={"words": " ".join([*words, mentions[-1].words])[-MAX_WORDS_LENGTH:]}
            )
        # In a complaint the thing is the subject. In a request it can be any object.
        placed = (
            opener in DETERMINERS or (role == Role.ASKED and opener in ("refund", "return", "for")) or bool(quantity)
        )
        mentions.append(
            Mention(
                words=" ".join(words)[:MAX_WORDS_LENGTH],
                role=role,
                quantity=quantity,
                plural=quantity != 1 and (opener == "both" or any(stem(word) != word for word in words)),
                by_price=by_price(clause),
                definite=specific and placed and (role == Role.ASKED or not any(m.definite for m in mentions)),
            )
        )
    return mentions


def things_in(clause: str) -> list[Mention]:
    """The mentions that surely name something."""
    return [mention for mention in mentions_in(clause, Role.ASKED) if mention.definite]


def by_price(text: str) -> Literal["dearest", "cheapest"] | None:
    return "dearest" if _DEAREST.search(text) else "cheapest" if _CHEAPEST.search(text) else None


def speaks_of_just_one(text: str) -> bool:
    """As in "I bought two mugs and one of them is chipped"."""
    return bool(_LONE_ONE.search(text))


def _phrases(clause: str) -> Iterator[tuple[list[str], str, int | None]]:
    """Runs of content words, each with the word before it and any count."""
    clause = _ONE_OF.sub(r"\1 ", re.sub(r"[$€£¥] ?[\d.,]+|#\w+|\b(pairs?|sets?) of\b", " ", clause))
    words: list[str] = []
    opener, quantity = "", None
    for token in [*re.findall(r"[^\W_]+|[,.:()+/]", clause), "."]:
        count = int(token) if len(token) == 1 and token.isdecimal() else COUNTS.get(token)
        if count and not words:
            opener, quantity = token, count
        elif token in FUNCTION_WORDS or token in _VERBS or not token.isalnum():
            if words:
                yield words, opener, quantity
            words, opener, quantity = [], "both" if opener == "both" and not words else token, None
        else:
            words.append(token)
