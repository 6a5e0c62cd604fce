"""A clause as runs of content words, and how each stands to its neighbours."""

import re
from dataclasses import dataclass

from agents.language.words import DETERMINERS, FUNCTION_WORDS, NUMBER_WORDS, word_set, words_of
from agents.triage.reader.periods import COUNTS

_VERBS = word_set(
    """want wanted like need needs go get got give send sending sent take took return returning returned refund refunded
    refunding reimburse cancel keep keeping kept ordered bought purchased received arrived came paid charged billed
    went going broke stopped keeps stays works leaks fit fits looks turned showed make gives issue process put think
    thought meant changed leave minus excluding apart aside bar"""
)
_CRIES = word_set("oops whoops hmm ugh argh lol btw tbh thx hiya heya howdy ciao hola bonjour hallo greetings")
_NO_CONTENT = FUNCTION_WORDS | _VERBS | _CRIES
_JOINERS = word_set("and plus , + / :")
_IN_A_LIST = DETERMINERS | word_set("also for on of refund return please")
_RELATIONS = word_set("with to on onto under over than as by in into from at without before after when while")
_DETAILING = word_set("in with of")
_A_NUMBER = rf"\d{{1,2}}|{'|'.join(NUMBER_WORDS)}"
_DOZENS = re.compile(r"\b(half a|a|one|two|three|four|five) dozen\b")
_TENS_AND_UNITS = re.compile(r"\b(twenty|thirty|forty|fifty)[ -](one|two|three|four|five|six|seven|eight|nine)\b")
_ONE_OF = re.compile(
    rf"(?<![\w.,#])({_A_NUMBER}) (?:out )?of (?:the |my |these |those )?(?:(?:{_A_NUMBER}) (?!inch|cm\b|mm\b))?"
)
# What goods are sold by. "One bag of the rice" counts the rice.
_PACK_OF_THE = re.compile(
    rf"(?<!\bordered )(?<!\bbought )(?<!\bgot )\b(an?|{_A_NUMBER}) (?:single )?"
    r"(?:pair|set|pack|packet|box|bag|bottle|tin|can|jar|tub|tube|roll|unit)e?s? "
    r"(?=(?:out )?of (?:the|my|these|those) )"
)
_COMPARED = re.compile(r"\b(bigger|larger|smaller|longer|shorter|heavier|lighter) of (?:the |my )(?:two )?(?!two\b)")
# "2 L shirts" are two shirts, and "the 2 L jug" is one jug.
_A_MEASURE = re.compile(
    r"(?<![\d.,])\b(\d) ?-?(cm|mm|kg|g|ml|w|v|gb|tb|ft|oz|lb|[ml](?![ -](?:\w+[ -]){0,2}\w{3,}s\b))\b"
)
# In "the strap that I bought along with the bag", the bag may only say which strap.
_IN_A_RELATIVE_CLAUSE = re.compile(
    r"(\b(?:the|my|an?) (?:[\w-]+,? ){1,4}\(?(?:(?:that|which|i|we|you) (?:\w+ ){1,5}?"
    r"|(?:bought|sent|sold|got|(?!refunded|returned|reimbursed|credited)\w{3,}ed) ))(?:along|together) with\b"
)
# After one of these, "the lamp or the rug" is both of them.
_RULING_OUT = re.compile(r"\b(not|no|neither|without|except|apart|aside|other than|minus|excluding|but|bar)\b")
_ORDER_WITH = re.compile(
    r"\b(refund|return|back|for|on) (the|my) (order|parcel|package) ((that|i|we) (\w+ ){1,2})?with\b"
)


@dataclass
class Phrase:
    """A run of content words."""

    words: list[str]
    opener: str
    quantity: int | None
    aside: bool = False  # Placed against an earlier thing: "the lamp next to the rug".
    is_a_detail: bool = False  # Of the thing before it: "the tablet in black".
    listed: bool = False  # Joined to a neighbour by "and".
    follows_a_joiner: bool = False  # Nothing but a list's own words comes before it.
    locates_an_order: bool = False  # "The order with the lamp".
    is_a_whole: bool = False  # Of the thing before it: "the varnish on my guitar".
    is_a_purpose: bool = False  # "Too dim for the desk".


def in_plain_terms(clause: str) -> str:
    """Counts, measures and lists, each put in one way."""
    clause = _IN_A_RELATIVE_CLAUSE.sub(r"\1with", _A_MEASURE.sub(r"\1\2", clause))
    if ruling_out := _RULING_OUT.search(clause):
        rest = clause[ruling_out.end() :]
        joiner = r" n?or " if re.match(r"( not)?( for| from)? (the|my) ", rest) else r" n?or (?=(the|my) )"
        clause = clause[: ruling_out.end()] + re.sub(joiner, " and ", rest)
    clause = re.sub(r"\b(\d) ?x\b", r"\1", re.sub(r"\b((?:\w+ )?\w+) x ?(\d)\b", _count_first, clause))
    clause = _DOZENS.sub(lambda found: "6" if found[1] == "half a" else str(12 * NUMBER_WORDS.get(found[1], 1)), clause)
    clause = _TENS_AND_UNITS.sub(lambda found: str(NUMBER_WORDS[found[1]] + NUMBER_WORDS[found[2]]), clause)
    clause = _COMPARED.sub(r"one \1 ", re.sub(r"\btop[ -]up", "topup", clause))
    clause = _PACK_OF_THE.sub(lambda found: "one " if found[1] in ("a", "an") else f"{found[1]} ", clause)
    clause = _ONE_OF.sub(r"the \1 ", re.sub(r"[$€£¥] ?[\d.,]+|#\w+|\b(pairs?|sets?) of\b", " ", clause))
    return re.sub(r"\b(along with|together with|as well as|and also|and for|n)\b", "and", clause)


def phrases_in(clause: str) -> list[Phrase]:
    clause = in_plain_terms(clause)
    phrases: list[Phrase] = []
    gap = [""]  # The tokens since the last content word.
    for token in re.findall(r"[^\W_]+|[,.:()+/]", clause):
        if token in _NO_CONTENT or not token.isalnum() or (gap and _count(token)):
            gap.append(token)
        elif gap:
            listed = bool(phrases) and gap[0] in ("and", "+", "plus") and {*gap[1:]} <= DETERMINERS | {*COUNTS}
            if listed:
                phrases[-1].listed = True
            opener, aside = "both" if "both" in gap[-2:] else gap[-1], bool(_RELATIONS & {*gap}) and not listed
            quantity = 2 if opener == "both" and "and" not in words_of(clause) else _count(gap[-1])
            phrases.append(Phrase([token], opener, quantity, aside, gap[0] in _DETAILING, listed, _joins(gap)))
            phrases[-1].is_a_whole = len(gap) == 2 and gap[0] in ("on", "of") and gap[1] in DETERMINERS
            phrases[-1].is_a_purpose = "for" in gap and not _joins(gap)
            phrases[-1].locates_an_order = "with" in gap and opener in DETERMINERS and bool(_ORDER_WITH.search(clause))
            gap = []
        else:
            phrases[-1].words.append(token)
    return phrases


def _joins(gap: list[str]) -> bool:
    """After the last "and" or comma, as "please refund the lamp that I ordered and the rug" has other words too."""
    last = max((at for at, token in enumerate(gap) if token in _JOINERS), default=None)
    return last is not None and all(token in _IN_A_LIST or _count(token) for token in gap[last + 1 :])


def _count_first(match: re.Match[str]) -> str:
    """As "mug x2" is two mugs."""
    *before, thing = match[1].split()
    return " ".join([*before, "the", match[2], thing])


def _count(token: str) -> int | None:
    return int(token) if len(token) == 1 and token.isdecimal() else (COUNTS | {"single": 1}).get(token)
