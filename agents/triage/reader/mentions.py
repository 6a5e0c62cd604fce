"""Phrases that may name an item. The reader has no catalogue; billing matches them against the ledger."""

import re
from dataclasses import dataclass
from typing import Literal

from agents.contracts import MAX_WORDS_LENGTH, Mention, Role
from agents.language.words import DETERMINERS, FUNCTION_WORDS, NUMBER_WORDS, stem, stems, word_set
from agents.triage.reader.periods import COUNTS, MONTHS, WEEKDAYS

_VERBS = word_set(
    """want wanted like need needs go get got give send sending sent take took return returning returned refund refunded
    refunding reimburse cancel keep keeping kept ordered bought purchased received arrived came paid charged billed
    went going broke stopped keeps stays works leaks fit fits looks turned showed make gives issue process put think
    thought meant changed"""
)
# Words that a request to any shop might hold. A phrase that ends in one is not taken for a product.
_GENERIC = frozenset(
    stems(
        """order purchase item thing product good goods stuff everything anything something nothing all rest lot one
        other two both parcel package box packaging delivery shipment shipping postage label address courier post mail
        money cash fund refund return reimbursement payment charge transaction amount price cost total sum fee bill
        invoice receipt statement balance difference remainder part half full whole value credit debit dollar buck
        euro pound yen cent card account bank method paypal visa mastercard source way number id reference
        subscription sub plan membership renewal trial service pro basic team premium monthly yearly annual period
        cycle day week month year time morning evening moment today yesterday date window policy earliest convenience
        mind mistake accident error problem issue fault damage defect reason trouble inconvenience hassle matter case
        request help question favour favor chance possibility option process step instruction detail email message
        ticket company shop store site website app customer support quality size colour color condition gift present
        wife husband son daughter mum mom dad mother father friend partner kid child family boss accountant first
        second third last latest recent previous same wrong pair set piece unit couple bit asap thank thanks possible
        immediately instead rather kindly well right away ever whatever much more anyway spare extra""",
    )
) | {*MONTHS, *WEEKDAYS, *NUMBER_WORDS}
_RELATIONS = word_set("with to on onto under over than as by in into from at without before after when while")
_DEAREST = re.compile(r"\b((more|most) (expensive|costly)|pricier|priciest|dearer|dearest|higher.priced)\b")
_CHEAPEST = re.compile(r"\b((less|least) (expensive|costly)|cheaper|cheapest|lower.priced)\b")
_ONE_OF = re.compile(
    r"\b(\d|one|two|three|four|five) (?:out )?of (?:the |my |these |those )?(?:(?:\d|two|three|four|five) )?"
)
_LONE_ONE = re.compile(
    r"\b(one of (them|these|those|which|the (two|pair)\b(?! \w))|"
    r"(that|this|only|just|for|refund|return|but|and) one\b(?! of)"
    r"(?= (is|was|has|had|arrived|came|back|please|only)\b|\W*$))"
    r"|\bthe (spare|extra)( one)?\b(?! (?!back|for|please)\w)|^one (is|was|has|had|arrived|came)\b"
)


@dataclass
class _Phrase:
    """A run of content words."""

    words: list[str]
    opener: str
    quantity: int | None
    aside: bool = False  # Placed against an earlier thing: "the lamp next to the rug".
    listed: bool = False  # Joined to a neighbour by "and".


def mentions_in(clause: str, role: Role) -> list[Mention]:
    mentions: list[Mention] = []
    for phrase in _phrases(clause):
        words, quantity, head = phrase.words, phrase.quantity, stem(phrase.words[-1])
        # In a list of things, a "power bank" is a product though a bank is not.
        telling = {*map(stem, words)} if phrase.listed else {head}
        specific = bool(telling - _GENERIC) and not re.search(r"\d", head) and "order" not in words
        if words[-1] in ("one", "ones") and len(words) > 1 and mentions:
            # "Two tablets, and I'll return the black one."
            earlier = mentions.pop()
            words, specific, quantity = [*words[:-1], *earlier.words.split()], earlier.definite, 1
        elif phrase.opener in ("in", "with") and mentions:
            # "The tablet in black": the detail belongs to the thing before it.
            detailed = " ".join([*words, mentions[-1].words])[-MAX_WORDS_LENGTH:]
            mentions[-1] = mentions[-1].but(words=detailed)
        # In a request any object can be the thing. Elsewhere it is the first, since "the lid" may be a part of it.
        is_object = role == Role.ASKED and (phrase.listed or phrase.opener in ("refund", "return", "for"))
        placed = is_object or phrase.opener in DETERMINERS or bool(quantity)
        is_beside = phrase.aside and any(mention.definite for mention in mentions)
        is_leading = role == Role.ASKED or phrase.listed or not any(mention.definite for mention in mentions)
        mentions.append(
            Mention(
                words=" ".join(words)[:MAX_WORDS_LENGTH],
                role=Role.MENTIONED if is_beside and role in (Role.ASKED, Role.FAULTY) else role,
                quantity=quantity,
                plural=quantity != 1 and (phrase.opener == "both" or any(stem(word) != word for word in words)),
                listed=phrase.listed,
                by_price=by_price(clause),
                definite=specific and placed and is_leading and not is_beside,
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


def _phrases(clause: str) -> list[_Phrase]:
    clause = _ONE_OF.sub(r"\1 ", re.sub(r"[$€£¥] ?[\d.,]+|#\w+|\b(pairs?|sets?) of\b", " ", clause))
    phrases: list[_Phrase] = []
    gap = [""]  # The tokens since the last content word.
    for token in re.findall(r"[^\W_]+|[,.:()+/]", clause):
        if token in FUNCTION_WORDS or token in _VERBS or not token.isalnum() or (gap and _count(token)):
            gap.append(token)
        elif gap:
            listed = bool(phrases) and gap[0] in ("and", "+", "plus") and {*gap[1:]} <= DETERMINERS
            if listed:
                phrases[-1].listed = True
            opener, aside = "both" if "both" in gap[-2:] else gap[-1], bool(_RELATIONS & {*gap}) and not listed
            phrases.append(_Phrase([token], opener, _count(gap[-1]), aside, listed))
            gap = []
        else:
            phrases[-1].words.append(token)
    return phrases


def _count(token: str) -> int | None:
    return int(token) if len(token) == 1 and token.isdecimal() else (COUNTS | {"single": 1}).get(token)
