"""Which order lines the customer's words name: by name, option, price or meaning."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

from agents.billing.purchases import Purchase, is_amount
from agents.contracts import Mention
from agents.language.embedding import load_embedder
from agents.language.words import FUNCTION_WORDS, stem, stems
from ledger.items import Item, price_of
from ledger.records import OrderRecord

# A word that is in neither an item's name nor the list of synonyms must be this close to the name in meaning,
# and this much closer than to any other. Lower, and "sweater" would name a wool blanket.
SYNONYM_SIMILARITY = 0.65
SYNONYM_MARGIN = 0.12
SYNONYMS = {
    word: group
    for line in Path(__file__).with_name("synonyms.txt").read_text("utf-8").splitlines()
    for group in [stems(line)]
    for word in group
}
MAX_NAMES_COMPARED = 200
_BUNDLES = {"set", "kit", "pack", "bundle", "pair", "box"}


@dataclass(frozen=True, eq=False)
class Line:
    order: OrderRecord
    item: Item


def lines_of(purchases: Iterable[Purchase]) -> list[Line]:
    return [Line(purchase.order, item) for purchase in purchases if purchase.order for item in purchase.order.items]


def lines_named(mention: Mention, lines: list[Line], amounts: tuple[Decimal, ...] = ()) -> list[Line]:
    """The lines that fit best. More than one means that the words do not tell them apart."""
    said = stems(mention.words)
    found = _by_name(said, lines)
    if not found and mention.definite:
        synonyms = [synonym for word in (*said, *map("".join, pairwise(said))) for synonym in SYNONYMS.get(word, ())]
        found = list(dict.fromkeys(line for synonym in synonyms for line in _by_name([synonym], lines)))
        found = found or _by_meaning(mention.words, lines)
    if not found and said[-1:] in (["one"], ["thing"], ["item"]):
        found = [line for line in lines if {*said} & {*stems(line.item.options)}]  # "The brass one".
    return told_apart(found, mention, amounts)


def told_apart(lines: list[Line], mention: Mention, amounts: tuple[Decimal, ...]) -> list[Line]:
    """Among lines of one name, those that an option or a price singles out."""
    said = set(stems(f"{mention.words} {mention.details}"))
    overlap = [sum(any(_is_option(word, o) for o in stems(line.item.options)) for word in said) for line in lines]
    lines = [line for line, shared in zip(lines, overlap, strict=True) if shared == max(overlap)]
    if lines and mention.by_price:
        price = (max if mention.by_price == "dearest" else min)(line.item.unit_minor for line in lines)
        lines = [line for line in lines if line.item.unit_minor == price]
    return lines_priced(lines, amounts) or lines


def lines_priced(lines: list[Line], amounts: tuple[Decimal, ...]) -> list[Line]:
    return [
        line
        for line in lines
        if any(
            is_amount(amount, price, line.order.currency)
            for amount in amounts
            for price in (line.item.unit_minor, price_of([line.item]))
        )
    ]


def quantity_meant(mention: Mention, line: Line) -> Counter[Item]:
    """A plural, "the mugs", is all of them, and "the mug" is one."""
    quantity = mention.quantity or (line.item.quantity if mention.plural else 1)
    return Counter({line.item.times(1): min(quantity, line.item.quantity)})


def is_only_a_modifier(mention: Mention, line: Line) -> bool:
    """As "my lens" is of a lens pouch."""
    fits, _, has_noun = _fit(stems(mention.words), line.item)
    return bool(fits and not has_noun)


def may_be_singular(mention: Mention, line: Line) -> bool:
    """In "the mug holds nothing", what looks like a plural is not the thing's own name."""
    words, name = mention.words.split(), stems(line.item.name)
    own = [word for word in words if stem(word) in name]
    is_by_another = any(stem(word) != word for word in words) and all(stem(word) == word for word in own)
    return bool(mention.plural and not mention.quantity and own and is_by_another)


def _by_name(said: list[str], lines: list[Line]) -> list[Line]:
    fits = [(_fit(said, line.item), line) for line in lines]
    best = max((fit for fit, _ in fits), default=None)
    return [line for fit, line in fits if fit == best and fit[0]]


def _fit(said: list[str], item: Item) -> tuple[int, int, int]:
    """Whether the words name this item, how many words of its name they hold, and whether its noun is one."""
    name = [word for word in stems(item.name) if word not in FUNCTION_WORDS]
    if not name or not said:
        return 0, 0, 0
    joined = [first + second for first, second in pairwise(said)]
    shared = [word for word in name if any(_alike(word, other) for other in said + joined)]
    if "".join(name[-2:]) in said:
        shared = name[-2:]
    if len(said) > 1 and {*shared} <= _BUNDLES:
        return 0, 0, 0  # A cosmetics set is no dumbbell set.
    noun = stems(_without_details(item.name))[-1:] or name[-1:]
    has_noun = noun[0] in shared
    # "The vacuum" names a vacuum cleaner, but "my running club" does not name running shoes.
    ends_in_name = any(_alike(word, said[-1]) for word in name)
    return (1, len(shared), has_noun) if has_noun or ends_in_name else (0, 0, 0)


def _is_option(word: str, option: str) -> bool:
    """As "robot" is "robotic", and "wooden" is "wood"."""
    short, long = sorted((word, option), key=len)
    return short == long or (len(short) > 3 and long.removeprefix(short) in ("ic", "en", "y"))


def _without_details(name: str) -> str:
    for separator in (" - ", ",", "(", " / ", " with ", " for "):
        name = name.partition(separator)[0]
    return name


def _alike(word: str, other: str) -> bool:
    are_both_things = word in SYNONYMS and other in SYNONYMS  # "Sneaker" is no slip for "speaker".
    if word == other or are_both_things or min(len(word), len(other)) < 4 or word[0] != other[0]:
        return word == other
    swapped = sorted(word) == sorted(other)
    return swapped or SequenceMatcher(None, word, other).ratio() >= 0.84


def _by_meaning(words: str, lines: list[Line]) -> list[Line]:
    embedder = load_embedder()
    names = list(dict.fromkeys(line.item.name for line in lines))
    if embedder is None or not 0 < len(names) <= MAX_NAMES_COMPARED:
        return []
    said = embedder.embed(words)
    ranked = sorted(((float(said @ embedder.embed(name.lower())), name) for name in names), reverse=True)
    (best, name), runner_up = ranked[0], ranked[1][0] if len(ranked) > 1 else 0
    if best < SYNONYM_SIMILARITY or best - runner_up < SYNONYM_MARGIN:
        return []
    return [line for line in lines if line.item.name == name]
