"""Which order lines the customer's words name: by name, option, price or meaning."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from agents.billing import names
from agents.billing.names import SYNONYMS as SYNONYMS
from agents.billing.purchases import Purchase, is_amount
from agents.contracts import Mention, Role
from agents.language.embedding import load_embedder
from agents.language.words import NUMBER_WORDS, stem, stems, word_set
from ledger.items import Item, price_of
from ledger.records import OrderRecord

# Words that are in neither an item's name nor the word lists must be this close to the name in meaning, and this
# much closer than to any other. Lower, and "sweater" would name a wool blanket.
SYNONYM_SIMILARITY = 0.65
SYNONYM_MARGIN = 0.12
SIMILARITY_OF_THE_REST = 0.5
SIMILARITY_OF_NOUNS = 0.45
MAX_NAMES_COMPARED = 200
_SIZES = {"xs": 0, "s": 1, "small": 1, "m": 2, "medium": 2, "l": 3, "large": 3, "xl": 4, "xxl": 5}
_BY_SIZE = {"big": max, "bigger": max, "biggest": max, "larger": max, "largest": max}
_BY_SIZE |= {"little": min, "tiny": min, "smaller": min, "smallest": min}
_MEASURE = re.compile(r"(?<![\w.,])(\d+(?:\.\d+)?)[ -]?([a-z]+)\b")
_LENGTHS, _WEIGHTS, _VOLUMES = map(word_set, ("mm cm m inch inches ft", "g kg lb lbs", "ml l oz liters litres"))
_BY_MEASURE = {"longer": (max, _LENGTHS), "shorter": (min, _LENGTHS), "heavier": (max, _WEIGHTS)}
_BY_MEASURE |= {"lighter": (min, _WEIGHTS), "taller": (max, _LENGTHS)}
_BY_MEASURE |= {word: (pick, _VOLUMES | _LENGTHS) for word, pick in _BY_SIZE.items()}
COMPARISONS = {*_BY_MEASURE}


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
    if not found and said[-1:] == ["one"]:  # "The light one" is a shade before it is a lamp.
        found = _by_option_alone(said[:-1], lines)
    if not found and mention.definite:
        found = [line for line in lines if names.fits_by_another_word(said, line.item)]
        found = found or [line for line in lines if names.fits_with_an_option(said, line.item)]
        found = found or [line for line in lines if _fits_by_kind(mention, line.item)]
        found = found or next(filter(None, (_by_meaning(name, lines) for name in _as_names(mention, lines))), [])
    found = found or [line for line in lines if names.fits_by_measure(said, line.item)]
    if not found and (said[-1:] in (["one"], ["thing"], ["item"]) or (mention.definite and {*said} <= _SIZES.keys())):
        found = [line for line in lines if {*said} & {*stems(line.item.options)}]  # "The brass one".
    if not found and mention.definite:
        found = _by_option_alone(said, lines)
    return told_apart(found, mention, amounts)


def told_apart(lines: list[Line], mention: Mention, amounts: tuple[Decimal, ...]) -> list[Line]:
    """Among lines of one name, those that an option, a size or a price singles out."""
    said = set(stems(f"{mention.words} {mention.details}"))
    overlap = [sum(any(is_option(word, o) for o in _options_of(line)) for word in said) for line in lines]
    lines = [line for line, shared in zip(lines, overlap, strict=True) if shared == max(overlap)]
    lines = _by_measure(stems(mention.words), _by_size(stems(mention.words), lines))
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
    quantity = mention.quantity or (_count_in(mention, line) or line.item.quantity if mention.plural else 1)
    return Counter({line.item.times(1): min(quantity, line.item.quantity)})


def is_only_a_modifier(mention: Mention, line: Line) -> bool:
    """As "my running" is of running shoes."""
    fits, _, has_noun = names.fit(stems(mention.words), line.item)
    return bool(fits and not has_noun)


def is_a_coincidence(mention: Mention, line: Line) -> bool:
    """A word of the story that is no product, and is in an item's name: "in the garden", and a garden hose."""
    is_of_the_story = mention.role == Role.MENTIONED and not mention.listed
    said = stems(mention.words)
    is_first_word = said[-1:] == stems(line.item.name)[:1] and names.noun_of(line.item) in names.PRODUCTS
    return is_of_the_story and is_first_word and is_only_a_modifier(mention, line) and not names.products_in(said)


def is_named_loosely(mention: Mention, line: Line) -> bool:
    """By a word that could stand for a part of something else, as "the bag" and "the light" could."""
    said = stems(mention.words)
    if names.fit(said, line.item)[0]:
        return False
    may_be_a_part = not names.PARTS.isdisjoint(names.products_in(said)[-1:])
    return may_be_a_part if names.fits_by_another_word(said, line.item) else names.fits_by_kind(said, line.item)


def is_a_category(mention: Mention, lines: list[Line]) -> bool:
    """As "the toys" is, where "the shoes" may be one pair of boots. No list knows all that belongs to one."""
    said = stems(mention.words)
    if not mention.plural or any(names.fit(said, x.item)[0] or names.fits_by_another_word(said, x.item) for x in lines):
        return False
    is_one_plural = len(lines) == 1 and (lines[0].item.quantity > 1 or lines[0].item.name.endswith("s"))
    return not is_one_plural and any(names.fits_by_kind(said, line.item) for line in lines)


def may_be_counted(mention: Mention, line: Line) -> bool:
    """The 12 of "the 12 gauge strings" may be their size, or how many."""
    figure = _figure_in(mention, line) if mention.plural and not mention.quantity else None
    return bool(figure and not figure[1] and figure[0] < line.item.quantity)


def may_be_singular(mention: Mention, line: Line) -> bool:
    """In "the mug holds nothing" and "the sports bag", what looks like a plural is not the thing's own noun."""
    words, name = mention.words.split(), stems(line.item.name)
    own = [word for word in words if stem(word) in name] or [word for word in words if stem(word) in names.PRODUCTS]
    is_by_another = any(stem(word) != word for word in words) and all(stem(word) == word for word in own[-1:])
    return bool(mention.plural and not mention.quantity and own and is_by_another)


def _figure_in(mention: Mention, line: Line) -> tuple[int, bool] | None:
    """A number that the reader left among the words and that the item lacks, and whether it plainly counts them."""
    own, words = stems(f"{line.item.name} {line.item.options}"), ["", *mention.words.split(), ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if (word.isdecimal() or word in NUMBER_WORDS) and word not in own:
            counts = before not in ("size", "number", "model") and stem(after) in own
            return NUMBER_WORDS.get(word) or int(word[:9]), counts
    return None


def _count_in(mention: Mention, line: Line) -> int | None:
    figure = _figure_in(mention, line)
    return figure[0] if figure and figure[1] else None


def _by_name(said: list[str], lines: list[Line]) -> list[Line]:
    fits = [(names.fit(said, line.item), line) for line in lines]
    best = max((fit for fit, _ in fits), default=None)
    by_noun_alone = best == (1, 1, True) and any(fit == best and names.ends_with(x.item, said[-1]) for fit, x in fits)
    return [x for fit, x in fits if (fit == best and fit[0]) or (by_noun_alone and names.ends_with(x.item, said[-1]))]


def _by_option_alone(said: list[str], lines: list[Line]) -> list[Line]:
    """As "the navy", where one product was bought in several kinds."""
    kinds = Counter((line.order.id, line.item.name) for line in lines)
    alike = [line for line in lines if kinds[line.order.id, line.item.name] > 1]
    return [line for line in alike if said and {*said} <= {*stems(line.item.options)}]


def _fits_by_kind(mention: Mention, item: Item) -> bool:
    """In "the top came off", the top may be a part of anything. A word of the item's own shows that it is not."""
    said = stems(mention.words)
    broad = {*names.products_in(said)[-1:]}
    is_borne_out = mention.role == Role.ASKED or {*said} & {*stems(f"{item.name} {item.options}")}
    return names.fits_by_kind(said, item) and bool(is_borne_out or not broad & names.PARTS)


def _options_of(line: Line) -> list[str]:
    """A measure is also one word: "2 m" is "2m"."""
    return [*stems(line.item.options), *map("".join, _MEASURE.findall(line.item.options.lower()))]


def is_option(word: str, option: str) -> bool:
    """As "robot" is "robotic", "wooden" is "wood", "medium" is "M", and "heavier" is "heavy"."""
    short, long = sorted((word, option), key=len)
    is_compared = len(option) > 3 and word in (f"{option}er", f"{option[:-1]}ier")
    is_a_size = len(option) == 1 and option in _SIZES and _SIZES[option] == _SIZES.get(word)
    is_derived = len(short) > 3 and long.removeprefix(short) in ("ic", "en", "y")
    return short == long or is_a_size or is_compared or is_derived


def _by_size(said: list[str], lines: list[Line]) -> list[Line]:
    """As "the bigger one", if each line has one plain size."""
    picks = {_BY_SIZE[word] for word in said if word in _BY_SIZE}
    options = [stems(line.item.options) for line in lines]
    sizes = [[_SIZES[word] for word in words if word in _SIZES and not {"extra", "x"} & {*words}] for words in options]
    if len(picks) != 1 or {len(size) for size in sizes} != {1} or len({line.item.name for line in lines}) > 1:
        return lines
    meant = picks.pop()(sizes)
    return [line for line, size in zip(lines, sizes, strict=True) if size == meant]


def _by_measure(said: list[str], lines: list[Line]) -> list[Line]:
    """As "the longer one", if each line has one such measure, and all in the same unit."""
    if not said or said[0] not in _BY_MEASURE or len({line.item.name for line in lines}) != 1:
        return lines
    pick, fitting_units = _BY_MEASURE[said[0]]
    found = [[m for m in _MEASURE.findall(line.item.options.lower()) if m[1] in fitting_units] for line in lines]
    if {len(measures) for measures in found} != {1} or len({measures[0][1] for measures in found}) > 1:
        return lines
    figures = [Decimal(measures[0][0]) for measures in found]
    return [line for line, figure in zip(lines, figures, strict=True) if figure == pick(figures)]


def _as_names(mention: Mention, lines: list[Line]) -> list[str]:
    """A complaint runs on into its verb: "the shoe shelf sags" may name the shoe rack by its first two words."""
    words = mention.words.split()
    openings = {word for line in lines for word in stems(line.item.name)[:-1]}
    runs_on = mention.role == Role.FAULTY and len(words) > 2 and stem(words[0]) in openings
    is_whole = runs_on and not names.products_in(stems(mention.words)[2:])
    return [mention.words, " ".join(words[:2])] if is_whole else [mention.words]


def _by_meaning(words: str, lines: list[Line]) -> list[Line]:
    """Embeddings put a silk tie beside a silk scarf, so the words that differ must be close as well."""
    embedder = load_embedder()
    items = {line.item.name: line.item for line in lines}
    if embedder is None or not 0 < len(items) <= MAX_NAMES_COMPARED:
        return []
    said = embedder.embed(words)
    ranked = sorted(((float(said @ embedder.embed(name.lower())), name) for name in items), reverse=True)
    (best, name), runner_up = ranked[0], ranked[1][0] if len(ranked) > 1 else 0
    if best < SYNONYM_SIMILARITY or best - runner_up < SYNONYM_MARGIN:
        return []
    own = " ".join(word for word in words.split() if stem(word) not in stems(name))
    is_another_product = bool(names.products_in(stems(own))) and names.noun_of(items[name]) in names.PRODUCTS
    if not own or is_another_product:
        return []
    to_name, to_noun = (embedder.embed(own) @ embedder.embed(x) for x in (name.lower(), names.noun_of(items[name])))
    is_close = own == words or to_name >= SIMILARITY_OF_THE_REST or to_noun >= SIMILARITY_OF_NOUNS
    return [line for line in lines if line.item.name == name and is_close]
