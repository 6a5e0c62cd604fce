"""Which of the customer's goods each marked thing may be."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agents.billing import names
from agents.billing.items import COMPARISONS, Line, is_a_category, is_option, lines_named, lines_priced, told_apart
from agents.contracts import Fate, Mention, Thing
from agents.language.words import stems
from ledger.items import Item

OF_GOODS = (Fate.WANTED, Fate.SPARED, Fate.BATCH, Fate.LANDMARK)
AN_ORDER = re.compile(r"\b(order|purchase|parcel|package|delivery)s?\b")
# Below this confidence, a phrase that fits no goods is taken for a slip of the model.
NO_SLIP = 0.6
BARELY, FAINT, OUTWEIGHS = 0.5, 0.7, 0.93
# These stand in for a noun: "the glass one", "the other pair".
_STAND_INS = {*stems("one other pair set thing item version model size colour color second spare extra")}
# Pieces that are not sold apart, as a pump or a strap is.
_BUILT_IN = {*stems("frame leg arm door drawer hinge handle seam zip lining sole")}


class Unit(NamedTuple):
    """One of an item, in one order."""

    order: str
    item: Item


Stock = Counter[Unit]


@dataclass(frozen=True, eq=False)
class Placed:
    thing: Thing
    lines: list[Line]

    @property
    def fate(self) -> Fate:
        return self.thing.fate

    @property
    def mention(self) -> Mention:
        return self.thing.mention

    @property
    def is_a_stand_in(self) -> bool:
        return _stands_in(stems(self.mention.words))

    @property
    def products(self) -> set[str]:
        return {line.item.name for line in self.lines}

    @property
    def stock(self) -> Stock:
        return stock_of(self.lines)

    @property
    def orders(self) -> set[str]:
        return {line.order.id for line in self.lines}

    def preferring(self, orders: set[str]) -> "Placed":
        return self.without([line for line in self.lines if line.order.id not in orders])

    def without(self, lines: list[Line]) -> "Placed":
        """Unless that would leave it none."""
        return Placed(self.thing, [line for line in self.lines if line not in lines] or self.lines)


def stock_of(lines: Sequence[Line]) -> Stock:
    stock: Stock = Counter()
    for line in lines:
        stock[Unit(line.order.id, line.item.times(1))] += line.item.quantity
    return stock


def placed(things: Sequence[Thing], all_lines: list[Line], orders: set[str]) -> list[Placed]:
    """A thing with no noun of its own is one of the nearest that has one. "The dearest" is that of `orders`, if any."""
    things = [_as_the_ledger_has_it(thing, all_lines) for thing in things]
    given = [line for line in all_lines if line.order.id in orders] or all_lines
    scopes = [given if thing.mention.by_price else all_lines for thing in things]
    by_name = [_by_name(x, lines) if x.fate in OF_GOODS else [] for x, lines in zip(things, scopes, strict=True)]
    result = []
    for at, (thing, own, lines) in enumerate(zip(things, by_name, scopes, strict=True)):
        if own or thing.fate not in OF_GOODS or _is_a_product(thing.mention):
            result.append(Placed(thing, own))
            continue
        nearest = [*reversed(by_name[:at]), *by_name[at + 1 :]]
        kinds = ([x for x in lines if x.item.name in {line.item.name for line in other}] for other in nearest)
        found = next(filter(None, (_among_its_like(thing, kind) for kind in kinds)), [])
        result.append(Placed(thing, found or _by_description(thing, lines)))
    return [one for one in result if not _is_a_slip(one, result)]


def _is_a_slip(one: Placed, things: list[Placed]) -> bool:
    """A mark that fits no goods and is faint or on a piece, or one on an item that a surer mark outweighs."""
    confidence = one.thing.confidence
    if not one.lines:
        is_beside_an_item = any(x.fate == Fate.WANTED and x.lines and x.thing.confidence >= OUTWEIGHS for x in things)
        is_a_piece = is_beside_an_item and names.is_only_a_piece(stems(one.mention.words))
        return one.fate in OF_GOODS and (confidence < NO_SLIP or is_a_piece)
    echoed = (x.thing.confidence for x in things if x.stock == one.stock and x.fate == one.fate)
    if one.stock.total() == 1 and confidence < max(echoed):
        return True
    surer = (x.thing.confidence for x in things if x.stock == one.stock and x.fate in (Fate.WANTED, Fate.SPARED))
    return confidence < (FAINT if one.stock.total() == 1 else BARELY) and max(surer, default=0) >= OUTWEIGHS


def _as_the_ledger_has_it(thing: Thing, lines: list[Line]) -> Thing:
    """The model has no catalogue, so it may take a product that it does not know for a whole order."""
    is_a_product = thing.fate == Fate.WHOLE and not AN_ORDER.search(thing.mention.words) and _by_name(thing, lines)
    return thing.but(fate=Fate.WANTED) if is_a_product else thing


def _by_name(thing: Thing, lines: list[Line]) -> list[Line]:
    """Those that explain the most of its words. Of equals, a product's own name beats another word for it."""
    mention, said = thing.mention, stems(thing.mention.words)
    if _stands_in(said):
        return []
    by_noun = {line for line in lines if names.fit(said, line.item)[2] or names.ends_with(line.item, said[-1])}
    by_options = {line for line in lines if 1 < len(said) == _explained(said, line)}
    alike = [x for x in lines if x in by_noun or x in by_options or names.is_named(mention.words, x.item)]
    if not alike and len(said) > 1 and said[-1] in _BUILT_IN and names.products_in(said[:-1]):  # "The bike frame."
        return _by_name(thing.but(mention=mention.but(words=" ".join(said[:-1]), plural=False)), lines)
    if not alike:
        return lines_named(mention, lines, thing.amounts) if names.products_in(said) or len(said) > 1 else []
    if is_a_category(mention, alike) and mention.quantity != stock_of(alike).total():
        return []
    described = stems(f"{mention.words} {mention.details}")
    ranks = {line: (_explained(described, line) + (not _explained(said[-1:], line)), line in by_noun) for line in alike}
    best = max(ranks.values())
    return told_apart([line for line in alike if ranks[line] == best], mention, thing.amounts)


def _by_description(thing: Thing, lines: list[Line]) -> list[Line]:
    """By options, size or price, if these are all that it says."""
    said = _describing(thing)
    fitting = told_apart(lines_priced(lines, thing.amounts) if thing.amounts else lines, thing.mention, ())
    compares = len(fitting) < len(lines) and (thing.mention.by_price or COMPARISONS & {*said})
    return [line for line in fitting if compares or _explained(said, line) == len(said)]


def _among_its_like(thing: Thing, lines: list[Line]) -> list[Line]:
    """Once the product is known, one option can tell it, as "wooden" does in "the tall wooden one"."""
    if found := _by_description(thing, lines):
        return found
    said = _describing(thing)
    fitting = [line for line in lines if _explained(said, line)]
    is_plain = not thing.mention.details and not names.products_in(stems(thing.mention.words))
    return fitting if is_plain and _stands_in(stems(thing.mention.words)) and len(fitting) == 1 < len(lines) else []


def _describing(thing: Thing) -> list[str]:
    """Its words, less those that give its order or its price."""
    figures = " ".join([*thing.numbers, *(f"cost price {amount:.2f}" for amount in thing.amounts)])
    idle = _STAND_INS | {*stems(f"a an the {figures}")}
    return [word for word in stems(f"{thing.mention.words} {thing.mention.details}") if word not in idle]


def _is_a_product(mention: Mention) -> bool:
    """So "my desk" describes no desk lamp."""
    said = stems(mention.words)
    return not _stands_in(said) and said[-1] in names.PRODUCTS


def _stands_in(said: list[str]) -> bool:
    """The "light" of "the light one" is no lamp."""
    return {*said} <= _STAND_INS or said[-1] in ("one", "thing", "item")


def _explained(said: list[str], line: Line) -> int:
    """How many of these words its name and options hold."""
    own = names.with_compounds(stems(f"{line.item.name} {line.item.options}"))
    joined = {at + step for at in range(len(said) - 1) if said[at] + said[at + 1] in own for step in (0, 1)}
    return sum(at in joined or any(is_option(word, other) for other in own) for at, word in enumerate(said))
