"""Order numbers, amounts and other pointers at records, from the clauses of one request."""

import re
from collections.abc import Sequence
from datetime import date

from agents.contracts import MAX_REFERENCES, Mention, Period, References, Role
from agents.language.words import NUMBER_WORDS
from agents.triage.reader.figures import A_BOUND, amounts_in, numbers_in
from agents.triage.reader.joints import EXCEPTING
from agents.triage.reader.mentions import by_price, mentions_in, speaks_of_just_one, things_in, with_ones_named
from agents.triage.reader.periods import periods_in
from agents.triage.reader.pronouns import OF_THE_SAME_THING
from agents.triage.reader.stance import PLAN

MAX_MENTIONS = 40
_ORDER = r"\b(orders?|purchases?|parcels?|packages?|deliver\w+|items?|goods)\b"
_RECORD = r"(\w+ )?(order|purchase|payment|charge|invoice|receipt|bill|renewal|one|transaction)\b"
_ONE_BEFORE = (
    r"\b(one|order|purchase|payment|charge|invoice|bill|receipt|month|year) (before|prior to)"
    r"( (it|that|this|last|(the|my) (last|latest|newest|most recent))\b| ?([^\w ]|$))"
)
_POSITIONS = {
    "previous": rf"\b(previous|prior|second.(to.)?last) {_RECORD}"
    r"|\b(one|payment|charge|invoice) before\b(?! (i|we) (forget|left|quit|cancell?ed)\b)",
    "latest": r"\b(latest|newest|newer|most recent(ly)?|more recent|just (bought|ordered|placed))\b"
    rf"|\b(last|(?<!\ba )recent|final) (?!month|week|year){_RECORD}|\b(the|my) (last|final) month\b",
    "current": rf"\b(this|current) (month|year)\b|\bcurrent {_RECORD}",
    "first": rf"\b(first|oldest|older|earlier|earliest) {_RECORD}|\b(older|earlier) of\b"
    r"|\b(placed|ordered) first\b|\b(my|the|very) first (month|year)\b",
}
_ONE_OF_SEVERAL = re.compile(r"\bone of (my|our|the) (\w+ )?(plans|subscriptions|memberships|orders|purchases)\b")
_WHOLE = (
    r"\b(everything|all of it|the lot|the rest|all (but|except|apart|the items|items)"
    r"|all of (order|#?\d+)|every (single )?(item|piece|thing)|whole of|whatever else"
    r"|(whole|entire|full|complete) (\w+ )?(order|lot|thing|purchase))\b"
)
_ASKS_FOR_THE_WHOLE = (
    rf"{_WHOLE}|\b(refund|return) all( ,|$)|\bthe other (items|things|stuff)\b"
    r"|\b(refund|return) (both|all)( of)?( my| the)? orders\b|^both orders are\b"
)
# A "not" or a "keep" that no clause boundary set apart could apply to any of the things named.
_TANGLED = (
    rf"\b(not|never|keep|keeping|stays?|fine|okay|without|excluded|(came|delivered|arrived) with the|{EXCEPTING})\b"
)
# A reason that names no other thing, or a way of being paid.
_RULES_NOTHING_OUT = re.compile(
    r"\b((as|because|since) (it|they|i|we)|(that|which) (does|is|has|arrived|came))"
    r"( (?!(the|my|one|ones|others?|rest|both|all|everything|keep\w*|stay\w*|want\w*|but|and|except)\b)\w+){1,6}"
    r"[.!]?( , |$)"
    r"|\bnot (for |as )?(an? )?(store credit|credit|voucher|gift card|exchange|replacement)[.!]?( , |$)"
)
# A way of paying, a whole that is not wanted, or a turn of phrase.
_POINTS_AT_NOTHING = re.compile(
    r"\b(to|onto) (the|my) (original|same) (card|account|(payment )?method)( (is|would be) (fine|ok|okay))?\b"
    r"|(?<=\b(?:that|this)) not the (whole|entire|full) (order|lot)\b"
    r"|\bchange of plans?\b|\bon second thoughts?\b"
)
# "I cancelled in March" and "a customer since March" date no charge.
_DATES_NO_CHARGE = re.compile(r"\b(cancel\w*|ended|quit|since|by|before|until)\b((?! but )[^,])*")
_JOINING = re.compile(r"(?<!\bwhen )\b(i|we) (first )?(joined|signed up|subscribed|took out)\b((?! but )[^,])*")
_CHARGED_ON_JOINING = re.compile(r"\band (i |we )?(was|were|got) (charged|billed)\b(?! (again|today|yesterday|this))")
_THE_LATEST = re.compile(rf"\b(latest|newest|most recent|last|current|this month) {_RECORD}|\brefund this month\b")
_OF_PAYING = re.compile(r"\b(charge|paid|pay|bill|took|order|bought|renew|arriv|deliver)")
_EXCEPTS_AND_GOES_ON = rf"\b({EXCEPTING})\b[^,]*(\w, |\b(is|are|was|were)\b)"
# These may stand in the request or in its complaint.
_SCOPE_FLAGS = {
    "some_items": r"\b(one|some|two|three|part|portion|bit|couple|few|several|most) of (\w+ ){0,2}"
    r"(items|things|products|articles|goods|stuff|order|parcel|purchases?|delivery|what i)\b"
    r"|\b(some|part|most) of (it|them|this|that)\b|\banother one\b"
    r"|\b(some|a few|several|a couple|more|certain|(?<!\ball )(?<!\bthe )(two|three|four|five|\d))"
    r" (\w+ )?(items|things|products|articles|bits)\b"
    r"|\bsomething (in|from|i|else)\b|\b(return|refund|back|for) something\b"
    r"|\b(just|only) (that|this|the|one) (\w+ )?(bit|part|piece)\b"
    r"|\b(cheap\w+|expensive|pric\w+|dear\w+) (items|things|products)\b"
    r"|(?<!\bwhole )(?<!\bentire )(?<!\bevery )(?<!\bevery single )(?<!\beach )\b(item|product|article)\b"
    r"|\b(an?|one|the|that|this|another) (?!whole|entire)(\w+ ){0,2}thing\b"
    r"|\b(broken|damaged|faulty|defective|bad|big\w*|small\w*|large\w*) ((one|part|bit)s?|items|things|goods)\b",
    "further": r"\b(other|second|another|remaining)\b",
}
_REQUEST_FLAGS = {
    "every_order": r"(?<!\bof my )(?<!\bof the )(?<!\bnot )\b(both|all|each|every|two)( of)?( my| the| your)?( \w+)? "
    r"(orders|purchases|subscriptions|plans|invoices|receipts|charges|payments)\b",
    "several_invoices": r"\b(invoices|receipts)\b",
    "names_the_order": r"\b(refund|return|back)( for| on| of)?( me)?( my| the| this| that)? (order\b|#)"
    r"|\bfull refund\b|\bin full\b",
    "plural": r"\b(them|those|these|both)\b(?<!of them)(?<!of those)(?<!of these)|\bboth of\b",
    "part_only": r"\b(half(?! (past|empty|full|an? (hour|day|minute|size|inch|dozen)))|partial|partially"
    r"|pro.?rat\w+|unused (time|days|months|part|portion)|the difference|percent"
    r"|(late|setup|joining) fee|(one|two|a|\d) (week|day)s? of"
    r"|goodwill|(for|refund|reimburse|back|only|just|least|want|like)( me)? ((the|my) (\S+ )??)?"
    r"(shipping|postage|carriage|(delivery|courier|handling|customs|import) (fee|cost|charge|dut(y|ie))s?)"
    r"(?! (box|label|address|back|them|it)\b)|(for|refund|only|just) (the|my) (tax|vat"
    r"|extra (?!payment|charge|one|\d)\w+))\b|\d(?<!\b100) ?%(?! off| discount)",
}
_THE_MONEY = r"(\w+ )?(money|fee|price|cost|amount|refund|i paid)\b"
# This counts wherever in the message it stands.
_A_SHARE_OF_THE_MONEY = re.compile(
    r"(\b(half(?! price)|an? (third|quarter)|two thirds|per ?cent)|\d(?<!\b100) ?%)(?! off| discount)"
    rf"( (of )?(the |my |this |that |what )?{_THE_MONEY}"
    r"|( of it)? (back|refunded|(would|will|seems?|is) (be )?(fair|fine|reasonable|enough|do))\b)"
    rf"|\b(part|portion|bit|some) of (the|my|this|that|what) {_THE_MONEY}"
    r"|\b(partial|pro.?rat\w+) (refund|credit|amount|one)\b"
)
_BY_A_BOUND = re.compile(rf"\b(\w*things?|items?|products?) (\S+ ){{0,6}}{A_BOUND}")
_A_THING_UNNAMED = re.compile(r"\bsomething (i|we|in|from)\b|\bone of the (items|things|products)\b")
_COUNTED = re.compile(
    r"(?<!\bof )\b(?:those|these|all|the) (two|three|four|five)\b(?! \w+s\b)|\bboth\b(?! (the |my )?[\w-]+s\b|.* and )"
)
_SINGULAR = re.compile(
    r"\b(refund|return|returning|send|sending|for|on|want|like|need) "
    r"(it\b|(that|this)\b(?! (?!back|and|for|please|re\w+ed)\w))"
    r"|\b(the one(?! (?!(that|which|i|we|you|from|in|for|please)\b)\w)"
    r"|a single one|whichever|(just|only) (it|that|this)\b(?! \w))"
)
_ADDS_A_REFUND = re.compile(r"((and|also|plus),? )+(please |(can|could) you )?(also )?refund (the|my|this)\b")
_PLAN_AND_GOODS = re.compile(rf"\b({PLAN}|fee)( \w+)?,? , (and|plus)( also)? (the|my)\b")
RETURNING = re.compile(
    r"\breturn(ing)?\b(?! (my|the|our) (money|payment|funds|[$€£¥]))"
    r"|\b(send|sending|ship|post|take|going) (?!.*\b(money|payment)\b).*\bback\b"
)

Said = Sequence[tuple[str, Role]]


def references_in(said: Said, today: date) -> References:
    """What the request's own clauses say counts first. Its context fills in only what they leave out."""
    said = [(_POINTS_AT_NOTHING.sub("", text), role) for text, role in said]
    asked, faulty, context = tiers = [
        " , ".join(text for text, role in said if role in roles)
        for roles in ([Role.ASKED], [Role.FAULTY], [Role.MENTIONED, Role.BOUGHT])
    ]
    numbers, possible_numbers = numbers_in(next((tier for tier in tiers if any(numbers_in(tier))), ""))
    positions = (name for tier in tiers for name, pattern in _POSITIONS.items() if re.search(pattern, tier))
    # "The one before it" counts from another that was mentioned, and outranks it.
    position = "previous" if re.search(_ONE_BEFORE, " , ".join(tiers)) else next(positions, None)
    position = None if _ONE_OF_SEVERAL.search(asked) else position
    message = " ".join(text for text, _ in said)
    return References.model_validate(
        {
            "numbers": numbers[:MAX_REFERENCES],
            "possible_numbers": possible_numbers[:MAX_REFERENCES],
            "amounts": next(filter(None, map(amounts_in, tiers)), [])[:MAX_REFERENCES],
            "periods": _periods(asked, faulty, context, today)[:MAX_REFERENCES],
            "mentions": [*_mentions(said, asked, faulty), *_numbers_left_over(said, numbers + possible_numbers)],
            "just_one": speaks_of_just_one(asked) or speaks_of_just_one(faulty) or "one of them" in context,
            "by_price": by_price(" , ".join(tiers if _count(asked) == 1 else tiers[:2])),
            "position": position,
            "count": _count(asked),
            "may_spare": (len(numbers) > 1 and not _are_all_asked_for(numbers, asked))
            or bool(_BY_A_BOUND.search(message)),
            "topic": next(filter(None, map(_topic, tiers[:2] if amounts_in(asked) else tiers)), None),
            "about_goods": bool(faulty or RETURNING.search(asked)),
            **{flag: bool(re.search(pattern, f"{asked} , {faulty}")) for flag, pattern in _SCOPE_FLAGS.items()},
            **({"some_items": True} if _A_THING_UNNAMED.search(context) else {}),
            **{flag: bool(re.search(pattern, asked)) for flag, pattern in _REQUEST_FLAGS.items()},
            **({"part_only": True} if _A_SHARE_OF_THE_MONEY.search(message) else {}),
            # "Everything arrived broken" speaks of the order, and "it sticks to everything" does not.
            "whole_order": bool(
                re.search(_ASKS_FOR_THE_WHOLE, asked) or re.search(rf"(^|, |and |but |the |my )(?:{_WHOLE})", faulty)
            ),
            "tangled": bool(
                re.search(_TANGLED, _RULES_NOTHING_OUT.sub("", asked)) or re.search(_EXCEPTS_AND_GOES_ON, faulty)
            ),
        }
    )


def _periods(asked: str, faulty: str, context: str, today: date) -> tuple[Period, ...]:
    if not _OF_PAYING.search(context) or _THE_LATEST.search(asked):
        context = ""
    elif not _CHARGED_ON_JOINING.search(context):
        context = _JOINING.sub("", context)
    return next(filter(None, (periods_in(_DATES_NO_CHARGE.sub("", x), today) for x in (asked, faulty, context))), ())


def _mentions(said: Said, asked: str, faulty: str) -> list[Mention]:
    mentions: list[Mention] = []
    for text, role in said:
        # In "the lamp fell, and it dented the desk", the desk is not what is complained of.
        goes_on = role == Role.FAULTY and OF_THE_SAME_THING.match(text)
        is_beside = goes_on and any(mention.definite and mention.role == role for mention in mentions)
        mentions += _mentions_of(text, Role.MENTIONED if is_beside else role)
    mentions = with_ones_named(mentions)
    if _PLAN_AND_GOODS.search(asked) or _commands_both(said):  # The list goes on in a clause of its own.
        mentions = [mention.but(listed=True) if mention.role == Role.ASKED else mention for mention in mentions]
    if price := by_price(f"{asked} , {faulty}"):
        mentions = [mention.but(by_price=price, plural=False) for mention in mentions]
    return sorted(dict.fromkeys(mentions), key=lambda mention: list(Role).index(mention.role))[:MAX_MENTIONS]


def _commands_both(said: Said) -> bool:
    """As in "Refund the lamp. Refund my last membership fee"."""
    commands = [text for text, role in said if role == Role.ASKED and re.match(r"(please )?refund (the|my)\b", text)]
    of_a_plan = [text for text in commands if _topic(text) == "subscription" and not things_in(text)]
    return bool(of_a_plan) and any(map(things_in, commands))


def _numbers_left_over(said: Said, taken: list[str]) -> list[Mention]:
    """Billing asks if one of these is another order."""
    beside = " , ".join(text for text, role in said if role in (Role.FAULTY, Role.MENTIONED))
    left = [number for numbers in numbers_in(beside) for number in numbers if number not in taken]
    return [Mention(words=f"#{number}", role=Role.MENTIONED) for number in left[:MAX_REFERENCES]]


def _mentions_of(text: str, role: Role) -> list[Mention]:
    """The plan of "and refund my plan" is one more in a list, though it has a clause to itself."""
    mentions = mentions_in(text, role)
    adds_a_plan = role == Role.ASKED and _ADDS_A_REFUND.match(text) and _topic(text) == "subscription"
    return [mention.but(listed=True) for mention in mentions] if adds_a_plan and not things_in(text) else mentions


def _are_all_asked_for(numbers: list[str], asked: str) -> bool:
    """They are in a plain list in the request, or it speaks of several: "refund both"."""
    listed = r",?( and| and also| plus| as well as| \+)?( in| from| for)? (orders? )?#?".join(map(re.escape, numbers))
    return bool(re.search(listed, asked) or re.search(_REQUEST_FLAGS["plural"], asked))


def _count(asked: str) -> int | None:
    if (counted := _COUNTED.search(asked)) and "the one " not in asked:
        return NUMBER_WORDS[counted[1] or "two"]
    return 1 if _SINGULAR.search(asked) else None


def _topic(text: str) -> str | None:
    text = re.sub(r"\bnot (for )?(the|my) \w+", "", text)
    if re.search(rf"\b({PLAN}|renew\w*|subscribed|this month ((\w+ )?(charge|payment|bill)|(\w+ ){{0,3}}fee))\b", text):
        return "subscription"
    return "order" if re.search(_ORDER, re.sub(r"\bin order to\b", "", text)) else None
