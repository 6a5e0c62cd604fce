"""The phrases that the tuned model marks in a message, each with its fate."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from agents.contracts import ASKED_FOR, MAX_REFERENCES, MAX_WORDS_LENGTH, Fate, Mention, Thing
from agents.language.words import FUNCTION_WORDS, NUMBER_WORDS, stem, stems, word_set, words_of
from agents.triage.reader.clauses import LIKELY, Clause
from agents.triage.reader.features import Array
from agents.triage.reader.figures import amounts_in, numbers_in
from agents.triage.reader.loading import load_classifier
from agents.triage.reader.mentions import ADVERB, by_price
from agents.triage.reader.phrases import in_plain_terms
from agents.triage.reader.tuned import Heard
from agents.triage.reader.weighing import CERTAIN

# A word that is this likely to be in a phrase is taken as one, so that a doubt is seen and not lost.
MAY_BE_MARKED = 0.3
_BEFORE_A_DETAIL = re.compile(r" (?:in|with|for|from|at|on|that|which|i|we) ")
_A_REGRET = re.compile(r"\b(should have|meant to) (?!re[tf]|sen)\w+$")
_JOINERS = word_set("and or plus , +")
# A figure that is no count, and a word that only looks like a preposition.
_A_SIZE = re.compile(r"\b((size|number|model) \d+|\d+\.\d+|\w+-(up|in|on|out|off|over)\b)")
_ONE_OF_SEVERAL = re.compile(
    r"\b(one|(?!n?either|remainder|rest|order|number)\w+(er|est)) of (the|my) (two|three|four|\w+s)\b"
)
_AN_ITEM = re.compile(r"the (?!whole|entire|other)\S+ (item|thing)\b|.*\b(items?|things?) (at|for) \D?\d")
_EVERY = word_set("both all neither each every")
_REFERRING = _EVERY | word_set("the this that these those my our")
_UNITS = word_set("inch litre liter foot ft metre meter piece pack person man seater tier way speed hour gallon ounce")


def things_marked(clauses: Sequence[Clause]) -> tuple[Thing, ...]:
    """None at all if there is no tuned model, or too many to hand on."""
    tuned = load_classifier().tuned
    things = tuple(_things(tuned.hear(tuple(clause.text for clause in clauses)))) if tuned and clauses else ()
    return things if len(things) <= MAX_REFERENCES else ()


def is_a_refund_certain(things: Sequence[Thing]) -> bool:
    """The model reads the whole message, and marks as spared what a later clause takes back."""
    asked_for = [thing.confidence for thing in things if thing.fate in ASKED_FOR]
    return min(asked_for, default=0) >= CERTAIN


def is_wanted(mention: Mention, things: Sequence[Thing]) -> bool:
    """Whether the model is sure that this is to go back, and that none of its like is to stay."""
    alike = [thing for thing in things if {*stems(thing.mention.words)} & {*stems(mention.words)}]
    said = {*stems(mention.words)}
    is_marked = any(said <= {*stems(f"{thing.mention.words} {thing.mention.details}")} for thing in alike)
    return is_marked and all(thing.fate == Fate.WANTED and thing.confidence >= CERTAIN for thing in alike)


def _things(heard: Heard) -> Iterator[Thing]:
    opening, going_on = heard.tags[:, 1::2], heard.tags[:, 2::2]
    phrases: list[list[int]] = []
    least = [LIKELY if word in _JOINERS else MAY_BE_MARKED for word in heard.words]
    for at in np.flatnonzero(1 - heard.tags[:, 0] >= least).tolist():
        if phrases and phrases[-1][-1] == at - 1 and going_on[at].sum() > opening[at].sum():
            phrases[-1].append(at)
        else:
            phrases.append([at])
    for phrase in phrases:
        if telling := [at for at in phrase if _may_name_a_thing(heard.words[at])]:
            thing = _thing(" ".join(heard.words[at] for at in phrase), (opening + going_on)[telling])
            was_never_bought = _A_REGRET.search(" ".join(heard.words[: phrase[0]][-4:]))
            yield thing.but(confidence=0) if was_never_bought else thing


def _may_name_a_thing(word: str) -> bool:
    return bool({*words_of(word)} - (FUNCTION_WORDS - _EVERY)) and not ADVERB.fullmatch(word)


def _thing(text: str, chances: Array) -> Thing:
    """`chances` has a row for each word. The fate is as sure as it is on average, and the phrase as its surest word."""
    fates = chances.sum(axis=0) / chances.sum()
    fate = list(Fate)[fates.argmax()]
    is_an_item = by_price(text) or _AN_ITEM.match(text)
    return Thing(
        fate=Fate.WANTED if fate == Fate.WHOLE and is_an_item else fate,
        confidence=round(min(float(fates.max() * chances.sum(axis=1).max()), 1), 3),
        mention=_mention(text),
        refers_back=text.split()[0] in _REFERRING,
        numbers=tuple(number for numbers in numbers_in(text) for number in numbers)[:MAX_REFERENCES],
        amounts=tuple(amounts_in(text)[:MAX_REFERENCES]),
    )


def _mention(text: str) -> Mention:
    name, *details = (words_of(part) for part in _BEFORE_A_DETAIL.split(in_plain_terms(text)))
    fixed = {word for size in _A_SIZE.finditer(text) for word in words_of(size[0])}
    words = [word for word in name if word in fixed | {"else"} or word not in FUNCTION_WORDS | _EVERY]
    at = next((at for at, word in enumerate(words[:2]) if word not in fixed and _counts(word, words[at + 1 :])), None)
    is_a_noun = len(words) > 1 and words[-1] == "one"  # Without it, "the light one" would be a lamp.
    quantity = 1 if is_a_noun else None if at is None else _number(words.pop(at))
    if _ONE_OF_SEVERAL.search(text):
        quantity, words = 1, [word for word in words if word not in NUMBER_WORDS]
    elif quantity is None and name[:1] in (["both"], ["neither"], ["a"], ["an"], ["another"]):
        quantity = 2 if name[0] in _EVERY else None if "pair" in text else 1
    is_plural = bool(_EVERY & {*name}) or any(stem(word) != word for word in words[-1:])
    return Mention(
        words=" ".join(words)[:MAX_WORDS_LENGTH],
        details=" ".join(word for detail in details for word in detail)[:MAX_WORDS_LENGTH],
        quantity=quantity,
        plural=quantity != 1 and (is_plural or bool(quantity)),
        by_price=by_price(text),
        definite=True,
    )


def _counts(word: str, after: list[str]) -> bool:
    """The 2 of "the 2 litre jugs" does not, nor that of "the 2 door cabinet"."""
    if not (number := _number(word)) or (after and stem(after[0]) in _UNITS):
        return False
    is_plain = word in NUMBER_WORDS or number < 10 or len(after) == 1
    return number == 1 or (is_plain and all(stem(noun) != noun for noun in after[-1:]))


def _number(word: str) -> int | None:
    return int(word) if re.fullmatch(r"[0-9]{1,2}", word) else (NUMBER_WORDS | {"single": 1}).get(word)
