"""Whether words name a product: by its name, by another word for it, or by an option. All words here are stems."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

from agents.language.words import FUNCTION_WORDS, stems
from ledger.items import Item

Fit = tuple[int, int, int]
NO_FIT = (0, 0, 0)
_BUNDLES = {"set", "kit", "pack", "bundle", "pair", "box"}
# Sold for another thing, whose name goes before theirs: a laptop bag is no laptop.
_ACCESSORIES = {*stems("bag case cover sleeve pouch holder stand mount charger protector")}
# Products that are also parts of others, or their wrapping.
PARTS = {*stems("top bottoms cover case sleeve pad band board plug lead wire cord blade label seat stand wrap thread")}
PARTS |= {*stems("bag pack container jug mount holder drive deck ball weight cycle picture fabric cloth brick")}
PARTS |= {*stems("light screen display bulb shade lock chain cable tank")}


def _rows(name: str) -> list[list[str]]:
    return [stems(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def _synonyms() -> dict[str, list[str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for row in _rows("synonyms.txt"):
        for word in row:
            groups[word] += row
    return dict(groups)


SYNONYMS = _synonyms()
# One way only: a backpack may be called a bag, but a handbag is no backpack.
KINDS = {broad: narrow for broad, *narrow in _rows("kinds.txt")}
PRODUCTS = {*SYNONYMS, *KINDS, *(word for narrow in KINDS.values() for word in narrow), "kit", "filter"}
_PIECES = {word for row in _rows("pieces.txt") for word in row}


def fit(said: list[str], item: Item) -> Fit:
    """Whether the words name this item, how many words of its name they hold, and whether its noun is one."""
    name = [word for word in stems(item.name) if word not in FUNCTION_WORDS]
    if not name or not said:
        return NO_FIT
    shared = [word for word in name if any(_alike(word, other) for other in with_compounds(said))]
    if "".join(name[-2:]) in said:
        shared = name[-2:]
    if len(said) > 1 and {*shared} <= _BUNDLES:
        return NO_FIT  # A cosmetics set is no dumbbell set.
    noun = noun_of(item)
    if noun in shared:
        return NO_FIT if _is_another_accessory(said, noun, name) else (1, len(shared), True)
    # "The vacuum" names a vacuum cleaner, but "my running club" names no running shoes, and "my desk" no desk lamp.
    last = next((word for word in name if _alike(word, said[-1])), None)
    return (1, len(shared), False) if last and not _is_another_product(last, noun, name) else NO_FIT


def fits_by_another_word(said: list[str], item: Item) -> bool:
    """By a synonym. Of "computer mouse", only the last product counts, unless it may be a part of the one before."""
    products = products_in(said)
    heads = products[-2:] if PARTS & {*products[-1:]} - _ACCESSORIES else products[-1:]
    return any(fit([synonym], item)[0] for head in heads for synonym in SYNONYMS.get(head, ()))


def fits_by_kind(said: list[str], item: Item) -> bool:
    """By a broader word, if no other product is named with it: "the camera bag" may not be the backpack."""
    own = {*stems(f"{item.name} {item.options}")}
    compounded = products_in(said)
    for products in (compounded, [word for word in said if word in PRODUCTS]):
        *others, broad = [word for word in products if word not in own or word in KINDS] or [""]
        is_borne_out = products == compounded or not own.isdisjoint(products)
        if is_borne_out and {*others} <= own and any(fit([narrow], item)[0] for narrow in KINDS.get(broad, ())):
            return True
    return False


def fits_by_measure(said: list[str], item: Item) -> bool:
    """As "the 750ml ones". A figure with its unit tells an item where a colour would not."""
    measures = {word for word in with_compounds(stems(item.options)) if re.fullmatch(r"\d+[a-z]+\d*|[a-z]\d+", word)}
    return not products_in(said) and not measures.isdisjoint(with_compounds(said))


def fits_with_an_option(said: list[str], item: Item) -> bool:
    """As "the plush otter" is a plush toy, option otter. No word may name another product."""
    name, options = {*stems(item.name)}, {*stems(item.options)}
    return bool(name & {*said} and options & {*said}) and {*said} <= name | options


def may_be_a_piece(words: str) -> bool:
    """Of a product that is named elsewhere, as "the hinge" may be."""
    return any(word in PARTS or word in _PIECES for word in stems(words))


def is_only_a_piece(said: list[str]) -> bool:
    """As "the hinge" is, which no list knows as a product."""
    return bool(said) and said[-1] in _PIECES and not products_in(said)


def is_named(words: str, item: Item) -> bool:
    said = stems(words)
    return bool(fit(said, item)[0]) or fits_by_another_word(said, item) or fits_by_kind(said, item)


def products_in(said: list[str]) -> list[str]:
    """In order. Two words may make one, as in "slow cooker"."""
    products: list[str] = []
    for before, word in pairwise(["", *said]):
        if before and before + word in PRODUCTS:
            products = [product for product in products if product != before] + [before + word]
        elif word in PRODUCTS:
            products.append(word)
    return products


def noun_of(item: Item) -> str:
    name = item.name
    for separator in (" - ", ",", "(", " / ", " with ", " for "):
        name = name.partition(separator)[0]
    return (stems(name) or stems(item.name) or [""])[-1]


def ends_with(item: Item, noun: str) -> bool:
    """A wristwatch is as much a watch as a smart watch is."""
    own = noun_of(item)
    return own.endswith(noun) and are_related(noun, own)


def with_compounds(words: list[str]) -> list[str]:
    return [*words, *map("".join, pairwise(words))]


def are_related(word: str, other: str) -> bool:
    return other in (word, *SYNONYMS.get(word, ()), *KINDS.get(word, ())) or word in KINDS.get(other, ())


def _is_another_product(modifier: str, noun: str, name: list[str]) -> bool:
    is_a_bundle_of_them = noun in _BUNDLES and (modifier, noun) in pairwise(name)
    return {modifier, noun} <= PRODUCTS and not is_a_bundle_of_them and not are_related(modifier, noun)


def _is_another_accessory(said: list[str], noun: str, name: list[str]) -> bool:
    """A laptop bag is neither a laptop nor a camera bag."""
    serves = [word for word in name if word in PRODUCTS and word != noun]
    for word, after in pairwise(said):
        if word == noun and after in _ACCESSORIES - {*name}:
            return True
        if after == noun and noun in _ACCESSORIES and word in PRODUCTS and serves:
            return not any(are_related(word, own) for own in serves)
    return False


def _alike(word: str, other: str) -> bool:
    word, other = (re.sub(r"(?<=\w{3})our$", "or", spelling) for spelling in (word, other))
    are_both_things = word in PRODUCTS and other in PRODUCTS  # "Sneaker" is no slip for "speaker".
    if word == other or are_both_things or min(len(word), len(other)) < 4 or word[0] != other[0]:
        return word == other
    if word.endswith("er") and other in (word[:-2], word[:-1], f"{word[:-1]}d"):
        return False  # Nor is "charge" for "charger".
    if word.endswith("ing") and len(word) > 7 and other.replace("s", "z") == f"{word[:-3]}er".replace("s", "z"):
        return True  # A sharpener is a sharpening stone.
    return sorted(word) == sorted(other) or SequenceMatcher(None, word, other).ratio() >= 0.84
