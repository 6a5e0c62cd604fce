"""Which requests a message's clauses add up to.

A request that may be there is kept, with a confidence too low to act on, so that it is asked about and not dropped.
"""

import re
from collections import defaultdict
from dataclasses import replace
from math import prod

from agents.contracts import Intent
from agents.language.words import FUNCTION_WORDS, stems, words_of
from agents.triage.reader.clauses import ACTIONS, LIKELY, NOT_RULED_OUT, UNSPOKEN, Aside, Clause, Label
from agents.triage.reader.guesses import A_HINT, is_explained, leaving_in
from agents.triage.reader.mentions import things_in
from agents.triage.reader.pronouns import actions_pointed_back_at
from agents.triage.reader.references import RETURNING
from agents.triage.reader.stance import A_PLAN, BOTH_PAYMENTS, WHERE_IS

# Beside a request that is sure, a weaker chance of another than this is taken for background.
WORTH_ASKING = 0.35
# The chance of a change of mind, after a request, at which that request is confirmed first.
WAVERING = 0.35
CHANGES_OF_MIND = (Aside.WITHDRAWAL, Aside.CORRECTION, Aside.NO)
FOR_PEOPLE = (Intent.OTHER, Intent.DISPUTE, Intent.HUMAN_REQUEST, Intent.EXCHANGE)
# A request covers these others in the same message: they are its reasons, or say it again.
COVERS = {
    Intent.DISPUTE: {Intent.OTHER},
    Intent.HUMAN_REQUEST: {Intent.OTHER},
    Intent.DUPLICATE_CHARGE: {
        Intent.REFUND_REQUEST,
        Intent.CHARGE_QUESTION,
        Intent.REFUND_POLICY,
        Intent.REFUND_STATUS,
    },
    Intent.EXCHANGE: {Intent.REFUND_REQUEST, Intent.REFUND_POLICY},
    Intent.REFUND_STATUS: {Intent.REFUND_POLICY},
    Intent.REFUND_REQUEST: {
        Intent.CHARGE_QUESTION,
        Intent.REFUND_POLICY,
        Intent.SUBSCRIPTION_QUESTION,
        Intent.ORDER_STATUS,
    },
    Intent.CANCEL_SUBSCRIPTION: {Intent.SUBSCRIPTION_QUESTION},
    Intent.PAYMENT_FAILED: {Intent.SUBSCRIPTION_QUESTION},
    Intent.CHARGE_QUESTION: {Intent.SUBSCRIPTION_QUESTION},
}

_A_FURTHER_MATTER = re.compile(
    r"(oh,? )?(and )?(also|separately|unrelated|secondly|another thing|one more thing|by the way|btw|p\.?s)\b"
)
KEEPS_THE_REST = re.compile(r"\bkeep(ing)? (all )?(the rest|the others|the other \w+s|everything else)\W*$")
_UNDECIDED = re.compile(
    r"\b(i|we) (was|were|am|are) (only|just|merely) (asking|wondering|enquiring|inquiring|curious)\W*$"
    r"|\b(i|we) (have|had) not (\w+ )?(decided|made up)\b|\b(i am undecided|still (undecided|deciding))\b"
    r"|\bhold (off|fire)\b|\b(it|that|refund|return|cancellation) on hold\b"
)

Groups = dict[Intent, list[Clause]]


def requests_in(clauses: list[Clause], *, refund_stands: bool = False) -> Groups:
    """The clauses of each request, the weightiest request first.

    With `refund_stands`, a refusal that does not say of what is taken to be of something else.
    """
    if foreign := [clause for clause in clauses if clause.label == Aside.FOREIGN]:
        return {Intent.OTHER: foreign}  # The part that cannot be read could undo the rest.
    found: Groups = defaultdict(list)
    for clause in clauses:
        for intent, confidence in _requests_of(clause).items():
            is_its_label = clause.intent == intent
            found[intent].append(clause if is_its_label else replace(clause, confidence=confidence, is_spelt_out=False))
    found = {intent: _reinforced(intent, own) for intent, own in found.items()}
    sure = [intent for intent in Intent if any(clause.is_sure for clause in found.get(intent, ()))]
    if not sure:
        return _best_guess(found, clauses)
    for action, clause in actions_pointed_back_at(clauses).items():
        if action not in sure:
            found[action] = [*found.get(action, []), replace(clause, confidence=UNSPOKEN, is_spelt_out=False)]
    if Intent.CANCEL_SUBSCRIPTION in sure and _only_say_cancel(found.get(Intent.REFUND_REQUEST, []), clauses):
        del found[Intent.REFUND_REQUEST]
    groups = {intent: found[intent] for intent in Intent if intent in found and _is_worth_asking(intent, found[intent])}
    groups = {intent: own for intent, own in groups.items() if not is_explained(intent, own, sure, clauses)}
    if Intent.REFUND_REQUEST in sure and Intent.CANCEL_SUBSCRIPTION not in groups and (hints := leaving_in(clauses)):
        groups[Intent.CANCEL_SUBSCRIPTION] = hints
    if not groups.keys() & {*FOR_PEOPLE} and (strays := _strays(groups, clauses)):
        groups[Intent.OTHER] = strays
    for intent in sure:
        for covered in [other for other in groups if other in COVERS.get(intent, ()) and intent in groups]:
            if not _stands_apart(covered, intent, groups, clauses):
                groups[intent] += [
                    replace(c, label=Aside.BACKGROUND, confidence=0, is_spelt_out=False) for c in groups.pop(covered)
                ]
    others = [c for c in clauses if not refund_stands or c.chance_of(*CHANGES_OF_MIND) >= A_HINT or not _may_refuse(c)]
    return {
        intent: _unless_taken_back(intent, own, others if intent == Intent.REFUND_REQUEST else clauses)
        for intent, own in groups.items()
    }


def wavers(clause: Clause, *also: Label) -> bool:
    """Whether it may take back what came before. A refusal that says of what is a constraint, and no doubt."""
    if _UNDECIDED.search(clause.text):
        return True
    unnamed = () if clause.refuses or KEEPS_THE_REST.search(clause.text) else (Aside.REFUSAL,)
    return clause.chance_of(*CHANGES_OF_MIND, *unnamed, *also) >= WAVERING


def _may_refuse(clause: Clause) -> bool:
    return not clause.is_spelt_out and wavers(clause) and not _UNDECIDED.search(clause.text)


def _requests_of(clause: Clause) -> dict[Intent, float]:
    """Its label, and as doubts, any other that the classifier or grammar sees in it."""
    requests = {clause.intent: clause.confidence} if clause.intent else {}
    for intent in Intent:
        chance = clause.chance_of(intent)
        # "Cancel the second charge" and "refund my last invoice" each ask for one thing, and the classifier knows it.
        is_likely = chance >= NOT_RULED_OUT if intent in clause.asks else chance >= WORTH_ASKING and not clause.is_sure
        if is_likely and intent not in clause.refuses:
            requests.setdefault(intent, min(chance, UNSPOKEN))
    return requests


def _reinforced(intent: Intent, own: list[Clause]) -> list[Clause]:
    """Two clauses that each probably ask for the same make it surer than either does."""
    doubt = prod(1 - clause.confidence for clause in own if clause.label == intent and clause.confidence >= LIKELY)
    best = max(own, key=lambda clause: clause.confidence)
    if intent in ACTIONS or 1 - doubt <= best.confidence:
        return own
    return [replace(clause, confidence=1 - doubt) if clause is best else clause for clause in own]


def _is_worth_asking(intent: Intent, own: list[Clause]) -> bool:
    """Beside a request that is sure. A plea such as "can you check it?" resembles many, and names none."""
    named = (clause for clause in own if intent in ACTIONS or _names_something(clause))
    return any(clause.is_sure or intent in clause.asks for clause in own) or any(
        clause.confidence >= (LIKELY if intent in FOR_PEOPLE else WORTH_ASKING) for clause in named
    )


def _only_say_cancel(own: list[Clause], clauses: list[Clause]) -> bool:
    """Where no goods are spoken of, a bare "how do I cancel?" is about the plan."""
    are_bare = all(not c.is_sure and {*words_of(c.text)} - FUNCTION_WORDS == {"cancel"} for c in own)
    of_goods = any(things_in(c.text) or re.search(r"\b(order|purchase|delivery|also|too)|\d", c.text) for c in clauses)
    return bool(own) and are_bare and not of_goods


def _names_something(clause: Clause) -> bool:
    return len(set(words_of(clause.text)) - FUNCTION_WORDS) > 1


def _strays(groups: Groups, clauses: list[Clause]) -> list[Clause]:
    """Clauses in a sentence of their own, or after "also", that may ask for something that only a person can do."""
    taken = {clause.text for own in groups.values() for clause in own}
    worked = {clause.sentence for own in groups.values() for clause in own if clause.is_sure}
    announced = {clause.sentence for clause in clauses if _A_FURTHER_MATTER.match(clause.text)}

    def is_stray(clause: Clause) -> bool:
        is_announced = clause.sentence in announced - worked or _A_FURTHER_MATTER.match(clause.text)
        least = WORTH_ASKING / 3 if is_announced else LIKELY if clause.sentence in worked else WORTH_ASKING
        wishes = [intent for intent in Intent if intent in FOR_PEOPLE or (is_announced and intent not in groups)]
        return clause.chance_of(*wishes) >= least and _names_something(clause)

    strays = [clause for clause in clauses if clause.text not in taken and is_stray(clause)]
    return [replace(clause, confidence=min(clause.chance_of(*FOR_PEOPLE), UNSPOKEN)) for clause in strays]


def _unless_taken_back(intent: Intent, own: list[Clause], clauses: list[Clause]) -> list[Clause]:
    texts = [clause.text for clause in clauses]
    last = max((texts.index(clause.text) for clause in own if clause.is_spelt_out), default=len(texts))
    if not any(map(wavers, clauses[last + 1 :])):
        return own
    most = UNSPOKEN if intent == Intent.CANCEL_SUBSCRIPTION else 1
    return [replace(clause, is_spelt_out=False, confidence=min(clause.confidence, most)) for clause in own]


def _best_guess(found: Groups, clauses: list[Clause]) -> Groups:
    complaints = [replace(c, confidence=min(c.confidence, UNSPOKEN)) for c in clauses if c.label == Aside.COMPLAINT]
    if complaints and not any(c.confidence >= LIKELY for own in found.values() for c in own):
        # A fault with nothing asked for: offer a refund or, where that is refused, let a person see it.
        if any(clause.label == Aside.REFUSAL for clause in clauses):
            return {Intent.OTHER: complaints}
        if not any(clause.label in (*CHANGES_OF_MIND, Aside.YES) for clause in clauses):
            return {Intent.REFUND_REQUEST: complaints}
    if not found and clauses:
        # No one request is likely, and yet the clause is likely to be one.
        clause = max(clauses, key=lambda clause: clause.chance_of(*Intent))
        intent = max(Intent, key=clause.chance_of)
        is_likely = clause.chance_of(*Intent) >= WORTH_ASKING and intent not in clause.refuses
        return {intent: [replace(clause, confidence=clause.chance_of(intent))]} if is_likely else {}
    ranked = sorted(found, key=lambda intent: max(clause.confidence for clause in found[intent]))
    kept = [
        intent
        for intent in reversed(ranked)
        if intent == ranked[-1] or (intent in ACTIONS and _is_worth_asking(intent, found[intent]))
    ]
    commanded = [intent for intent in kept if any(intent in clause.asks for clause in found[intent])]
    return {intent: found[intent] for intent in (*commanded, *kept)}


def _stands_apart(covered: Intent, beside: Intent, groups: Groups, clauses: list[Clause]) -> bool:
    sentences = {clause.sentence for clause in groups[beside]}
    apart = [clause for clause in groups[covered] if clause.is_sure and clause.sentence not in sentences]
    if covered == Intent.REFUND_POLICY:  # The answer to a refund gives the rule that applies, and no other does.
        return any(clause.is_sure for clause in (apart if beside == Intent.REFUND_REQUEST else groups[covered]))
    if covered == Intent.SUBSCRIPTION_QUESTION and beside == Intent.REFUND_REQUEST:
        refund = " ".join(clause.text for clause in clauses if clause.sentence in sentences)
        return bool(apart and things_in(refund)) and not A_PLAN.search(refund)
    if covered in (Intent.CHARGE_QUESTION, Intent.ORDER_STATUS) and beside == Intent.REFUND_REQUEST:
        # Each names its own record.
        refund = " ".join(clause.text for clause in clauses if clause.sentence in sentences)
        figures = {figure for clause in apart for figure in re.findall(r"\d{2,}", clause.text) if figure not in refund}
        refunds = [c for c in clauses if c.sentence in sentences and c.label in (beside, Aside.COMPLAINT)]
        if covered == Intent.ORDER_STATUS and _asks_after_another_thing(groups[covered], refunds):
            return True
        return bool(figures and things_in(refund))
    return covered == Intent.REFUND_REQUEST and _is_a_separate_refund(beside, groups, clauses)


def _asks_after_another_thing(enquiries: list[Clause], refunds: list[Clause]) -> bool:
    questions = [clause for clause in enquiries if WHERE_IS.match(" ".join(words_of(clause.text)))]
    sought, refunded = (
        {word for clause in own for thing in things_in(clause.text) for word in stems(thing.words)}
        for own in (questions, refunds)
    )
    return bool(sought and refunded) and sought.isdisjoint(refunded)


def _is_a_separate_refund(beside: Intent, groups: Groups, clauses: list[Clause]) -> bool:
    """Goods that go back are not the duplicate charge, and a refund of another item is not the exchange."""
    refunds = groups[Intent.REFUND_REQUEST]
    if beside == Intent.DUPLICATE_CHARGE:
        going_back = any(
            RETURNING.search(clause.text) or things_in(clause.text) for clause in refunds if clause.is_sure
        )
        wants_both = any(BOTH_PAYMENTS.search(c.text) for c in refunds if Intent.REFUND_REQUEST in c.asks)
        return (
            going_back
            or wants_both
            or any(clause.label == Aside.COMPLAINT and clause.confidence >= 0.8 for clause in clauses)
        )
    sentences = {clause.sentence for clause in refunds} - {clause.sentence for clause in groups[beside]}
    complaints = [clause for clause in clauses if clause.label == Aside.COMPLAINT and clause.sentence in sentences]
    refunded, exchanged = (
        {word for clause in own for thing in things_in(clause.text) for word in thing.words.split()}
        for own in (refunds + complaints, groups[beside])
    )
    alternatives = any(re.match(r"(or|otherwise|failing|if .*\b(not|no))\b", clause.text) for clause in clauses)
    return bool(refunded and exchanged) and refunded.isdisjoint(exchanged) and not alternatives
