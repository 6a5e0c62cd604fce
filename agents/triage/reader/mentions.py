"""Phrases that may name an item. The reader has no catalogue; billing matches them against the ledger."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal

from agents.contracts import MAX_WORDS_LENGTH, Mention, Role
from agents.language.words import DETERMINERS, NUMBER_WORDS, stem, stems, word_set
from agents.triage.reader.periods import MONTHS, WEEKDAYS
from agents.triage.reader.phrases import phrases_in
from agents.triage.reader.stance import PLAN

# Words that a request to any shop might hold. A phrase of nothing else is not taken for a product.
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
        immediately instead rather kindly well right away ever whatever much more anyway spare extra
        cheapest priciest pricier dearest dearer usd eur gbp quid""",
    )
) | {*MONTHS, *WEEKDAYS, *NUMBER_WORDS}
_NO_PRODUCTS = _GENERIC | {*stems(Path(__file__).with_name("not_products.txt").read_text("utf-8"))}
_VERDICTS = word_set("wrong bad poor terrible awful horrible rubbish useless")
_DEAREST = re.compile(
    r"\b((more|most) (expensive|costly)|costs? (more|most)|paid (more|most) for|pricier|priciest|dearer|dearest"
    r"|higher.priced|the (expensive|pricey) one)\b"
)
_CHEAPEST = re.compile(
    r"\b((less|least) (expensive|costly)|costs? (less|least)|paid (less|least) for|cheaper|cheapest"
    r"|lower.priced|the cheap one)\b"
)
ADVERB = re.compile(r"\w{4,}(ingly|edly|ally|ully|ely)")
# The option that was wanted is not that of the item which is to go back.
_WISHED_FOR = re.compile(
    r"\b((?:wanted|need|needed|prefer|should have \w+|meant to \w+) (?:a|an|the) )"
    r"(?:big|bigger|larger?|small|smaller|little|medium|longer|shorter|heavy|heavier|lighter"
    r"|black|white|grey|gray|red|blue|green|yellow|brown|pink) "
)
_CAME_WITH = re.compile(r"\b(?:that|which) (?:came|arrived|(?:i|we) (?:bought|ordered|got)) (?:along |together )?with ")
_HOLDING = re.compile(
    r"\b(?:whole|entire|complete|full) order (?:"
    r"(?:containing|(?:that|which) (?:has|had|contains|contained|includes|included)) ((?:the|my) (?:[\w-]+ ?){1,3})"
    r"|(?:that |which |with )?((?:the|my) (?:[\w-]+ ){1,3}?)(?:(?:came|arrived|was|were) in|in it)"
    r")(?= ?(?:please)?\W*$)"
)
_LONE_ONE = re.compile(
    r"\b(one of (them|these|those|which|the (two|pair)\b(?! \w))|"
    r"(that|this|only|just|for|refund|return|but|and) one\b(?! of)"
    r"(?= (is|was|has|had|arrived|came|back|please|only|to)\b|\W*$))"
    r"|\bthe (spare|extra)( one)?\b(?! (?!back|for|please)\w)|^one (is|was|has|had|arrived|came)\b"
)
_A_CERTAIN_ONE = re.compile(r"\w(?<!third)(?<!fourth) (one|pair)\b(?! (handed|sided|off|time|day|week|month|year)\b)")


def mentions_in(clause: str, role: Role) -> list[Mention]:
    return list(_mentions_in(clause, role))


@lru_cache(maxsize=1024)
def _mentions_in(clause: str, role: Role) -> tuple[Mention, ...]:
    """What only says which order, or which thing, is meant was bought and no more."""
    if role == Role.ASKED and (holding := _HOLDING.search(clause)):
        rest = clause.replace(holding[0], "whole order")
        return (*_as_they_come(rest, role), *_as_they_come(holding[1] or holding[2], Role.BOUGHT))
    mentions = _as_they_come(clause, role)
    if role == Role.FAULTY and (came := _CAME_WITH.search(clause)):
        before, after = (_as_they_come(part, role) for part in (clause[: came.start()], clause[came.end() :]))
        if after and not after[0].listed and any(mention.definite for mention in before):
            return tuple(
                m.but(role=Role.BOUGHT) if m.words == after[0].words and not m.definite else m for m in mentions
            )
    return mentions


def _as_they_come(clause: str, role: Role) -> tuple[Mention, ...]:
    mentions: list[Mention] = []
    for phrase in phrases_in(clause if role == Role.ASKED else _WISHED_FOR.sub(r"\1", clause)):
        words, quantity = phrase.words, phrase.quantity
        telling = [word for word in words if is_a_thing(word)]
        if phrase.listed and stem(words[-1]) in _GENERIC:  # In a list of things, a "sound card" is one too.
            telling = [word for word in words if word.isalpha() and stem(word) not in _GENERIC]
        specific = bool(telling) and "order" not in words and not re.fullmatch(PLAN, words[-1])
        if words[-1] in ("one", "ones") and len(words) > 1 and mentions:
            # "Two tablets, and I'll return the black one."
            earlier = mentions.pop(max((at for at, m in enumerate(mentions) if m.definite), default=-1))
            words, specific, quantity = [*words[:-1], *earlier.words.split()], earlier.definite, 1
        elif phrase.is_a_detail and mentions:
            figure = [phrase.opener] if phrase.opener.isdecimal() else []  # "With the 6 hour battery".
            mentions[-1] = mentions[-1].but(details=" ".join([*figure, *words])[:MAX_WORDS_LENGTH])
        # A second word may be a verb: "the pick snapped on my guitar".
        if phrase.is_a_whole and mentions and role == Role.FAULTY and " " not in mentions[-1].words:
            mentions[-1] = mentions[-1].but(piece_of=" ".join(words)[:MAX_WORDS_LENGTH])
        # In a request any object can be the thing. Elsewhere it is the first, since "the lid" may be a part of it.
        is_object = role == Role.ASKED and (phrase.listed or phrase.opener in ("refund", "return", "for", ",", ":"))
        is_object &= not (phrase.opener == "," and words[0] in _VERDICTS)  # "Refund the lamp, wrong shade of red".
        is_subject = phrase.opener in ("", "and", "but") and role != Role.MENTIONED
        is_subject &= words[0] in (*telling, "neither") or words[0].endswith("ing")
        placed = is_object or is_subject or phrase.opener in DETERMINERS or bool(quantity)
        placed &= phrase.opener != "to"  # "I have to give up and ask" lists verbs.
        is_apart = phrase.aside or (not phrase.follows_a_joiner if role == Role.ASKED else phrase.is_a_purpose)
        is_beside = is_apart and any(mention.definite for mention in mentions)
        is_beside |= role == Role.ASKED and phrase.locates_an_order
        is_leading = role == Role.ASKED or phrase.listed or not any(mention.definite for mention in mentions)
        is_every = phrase.opener in ("both", "each", "every") or words[0] == "neither"
        mentions.append(
            Mention(
                words=" ".join(words)[:MAX_WORDS_LENGTH],
                role=Role.MENTIONED if is_beside and role in (Role.ASKED, Role.FAULTY) else role,
                quantity=quantity,
                plural=quantity != 1 and (is_every or any(stem(word) != word for word in words)),
                listed=phrase.listed,
                by_price=by_price(clause),
                definite=specific and placed and is_leading and not is_beside,
            )
        )
    return tuple(mentions)


def with_ones_named(mentions: list[Mention]) -> list[Mention]:
    """In "I bought two kettles, and the glass one leaks", that one is a kettle, and the two are only its background."""
    ones = [m for m in mentions if _A_CERTAIN_ONE.search(m.words) and m.role != Role.PRAISED]
    kinds = [m for m in mentions if m.definite and m not in ones and (m.plural or m.role == Role.PRAISED)]
    nouns = {_noun_of(kind) for kind in kinds}
    if not ones or len(nouns) != 1:
        return mentions
    names = {one: re.sub(r" (one|pair)\b.*", f" {min(nouns)}", one.words)[:MAX_WORDS_LENGTH] for one in ones}
    named = [one.but(words=name, definite=True, plural=False, quantity=1) for one, name in names.items()]
    return named + [m for m in mentions if m not in ones and not (m in kinds and m.plural)]


def _noun_of(mention: Mention) -> str:
    return next((word for word in stems(mention.words)[::-1] if word not in _NO_PRODUCTS), "")


@lru_cache(maxsize=1024)
def things_in(clause: str) -> tuple[Mention, ...]:
    """The mentions that surely name something."""
    return tuple(mention for mention in mentions_in(clause, Role.ASKED) if mention.definite)


def is_a_thing(word: str) -> bool:
    return word.isalpha() and stem(word) not in _NO_PRODUCTS and not ADVERB.fullmatch(word)


def by_price(text: str) -> Literal["dearest", "cheapest"] | None:
    if re.search(rf"\b(two|three|four|\d) ({_DEAREST.pattern}|{_CHEAPEST.pattern})", text):
        return None
    return "dearest" if _DEAREST.search(text) else "cheapest" if _CHEAPEST.search(text) else None


def speaks_of_just_one(text: str) -> bool:
    """As in "I bought two mugs and one of them is chipped"."""
    return bool(_LONE_ONE.search(text))
