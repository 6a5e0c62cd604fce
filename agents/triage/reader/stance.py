"""Whether a clause asks for a refund or a cancellation, or only speaks of one.

Embeddings cannot tell "cancel it" from "don't cancel it", so grammar decides that here. Nothing is proposed
unless both this and the classifier say that it was asked for.
"""

import re
from difflib import get_close_matches
from enum import Enum, auto

from agents.contracts import Intent
from agents.language.words import word_set, words_of


class Stance(Enum):
    ASKS = auto()
    WONDERS = auto()  # Asks how, or asks on a condition. Worth confirming.
    SUPPOSES = auto()  # "If I cancelled", "I might return it".
    REPORTS = auto()  # "I forgot to cancel", "I was promised a refund".
    REFUSES = auto()


PLAN = r"(subscriptions?|subs?|plans?|memberships?|renewals?|auto.?renew\w*|trial|recurring|monthly|yearly|annual)"
_SERVICE = rf"({PLAN}|account|service|contract|billing)"
_MONEY = r"(money|cash|funds|payment|amount|charge|cost|price|[$€£¥] ?[\d.,]+|\d[\d.,]*( ?[$€£¥]| \w+)?)"
_FEW_WORDS = r"(\S+ ){0,6}?"
CUES = {
    Intent.REFUND_REQUEST: re.compile(
        r"\b(refund(s|ing|ed)?|reimburs\w+|repa(y|id)|return(ing|ed)?|revers(e|ed|al))\b"
        rf"|(?<!\w){_MONEY} {_FEW_WORDS}back\b(?! in\b)"
        r"|\b(send|sending|sent|take|ship|shipping|post|mail|give|pay|put|want|like|need|get|have|credit|go|going) "
        rf"{_FEW_WORDS}back\b(?! in\b)(?<!get back)"
        r"|\bcredit(ed)? (me|my|it|the|that)\b"
    ),
    Intent.CANCEL_SUBSCRIPTION: re.compile(
        r"\b(cancel(l?ing|l?ed|lation)?|terminat\w+|discontinue\w*|unsubscribe)\b"
        r"|\b(end|stop|close|quit|drop|kill|turn off|switch off|disable|take me off|opt out of) (?!of\b)"
        rf"{_FEW_WORDS}{_SERVICE}\b"
        rf"|\b(ended|stopped|closed|dropped|turned off) {_FEW_WORDS}{_SERVICE}\b"
        r"|\bstop (billing|charging|renewing)\b|\b(end|stop) it\b"
        r"|\b(not|no longer) (want|wish|plan|intend|be) (\w+ ){0,4}?(renew|renewed|renewing|continue|subscribed)\b"
        r"|\bdo not renew\b"
    ),
    Intent.EXCHANGE: re.compile(r"\b(replace\w*|exchang\w+|swap\w*|repair\w*|store credit|(new|different) one)\b"),
}
_KEYWORDS = [
    "refund",
    "refunded",
    "cancel",
    "cancelled",
    "return",
    "subscription",
    "reimburse",
    "invoice",
    "replacement",
]
_NOT_MISSPELT = word_set(
    "refunds refunding refuse refused refined returns returned returning cancels canceled cancelling canceling cancer "
    "channel chance subscriptions description prescription invoices invoiced voice invite replacements placement "
    "reimbursed reimbursement refundable fund funded found turn retry retain subscribing called"
)
# Between a "not" and the thing that it refuses, only words of wanting may stand.
_WANTING = "|".join(
    """want wanting wish need like expect expecting require ask asking request requesting look looking trying seeking
    after interested bother worry plan planning intend going mean point actually really even for to in about with a an
    any the my your you me it this that be get have issue give process full another longer more or and refund
    cancel""".split()  # noqa: SIM905
)
_REFUSED_BEFORE = re.compile(
    r"(?<!\bcan )(?<!\bcould )(?<!\bdid )(?<!\bwhy )"
    rf"\b(not|no|never|without|instead of|rather than|forget|skip) (({_WANTING}) )*$"
)
_REFUSED_AFTER = re.compile(
    r" ?(\w+ )?((is|are|will) )?((not|no longer) (be )?(needed|necessary|required|wanted|what)|unnecessary)\b"
)
_WAITING = re.compile(r"\b(still|yet|why|so far)\b|\b(got|had|received|seen|been|have|has) (no|not)\b")
_KEEPS_PLAN = re.compile(
    rf"\b(keep|keeping|stay on|continue with) {_FEW_WORDS}{_SERVICE}\b|\bstay (subscribed|a member)\b"
    rf"|\bleave {_FEW_WORDS}{_SERVICE} (alone|as it is|running|active)"
)
_POLITE_IF = re.compile(
    r"\b(wonder\w*|know|see|ask\w*|check|grateful|appreciate( it)?|great|nice|good|happy) (if|whether)\b"
    r"|\bif (at all )?(possible|you (could|can|would|please|do not mind)(?! not)"
    r"|that is (ok|okay|alright|possible)|i (can|could|may)(?! not))\b"
)
_SUPPOSING = re.compile(
    r"\b(if|whether|suppose|supposing|in case|hypothetically|might|maybe|thinking|considering|consider|tempted"
    r"|debating|(before|should|when|once) (i|we)|were to|happens?)\b"
)
_CONDITION = re.compile(r"\b(if|unless|otherwise|or else|in case|provided)\b")
_REPORTED = re.compile(
    r"\b(forgot|forgotten|meant|tried|thought|asked|requested|promised|told|said|did|already|waiting|missing|received"
    r"|sent|despite|after|since|before|should have|supposed to \w+)\b"
)
_WISH = re.compile(
    r"\b(want|like|need|please|(?<!supposed to )(get|be)|have (it|this|that|them|my|the)|expect|demand|appreciate"
    r"|requesting)\b"
)
_HOW = re.compile(
    r"\b(how(?! about)|where|what|when|why|eligible|entitled|qualify|too late|allowed|do you)\b"
    r"|^((and|but|or|so) )?(do (?!not)|does |are (?!you able)|is (?!it possible|there any)"
    r"|will (?!you)|would (?!you|it be|like|love|app))"
)
_A_PLAN = re.compile(rf"\b({_SERVICE}|charging|renew\w*|subscribed)\b")
_NOT_A_PLAN = re.compile(r"\b(order|purchase|delivery|shipment|item|newsletter|emails|mailing)\b")
_NO_OBJECT = re.compile(
    r"\bcancel\w*( me| us)?(\W*$| (please|now|today|immediately|asap|right|at|from|as of|effective)\b)"
)


def respelt(text: str) -> str:
    """Mend slips in the few words on which money turns."""

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if word in _KEYWORDS or word in _NOT_MISSPELT:
            return word
        return next(iter(get_close_matches(word, [k for k in _KEYWORDS if k[0] == word[0]], 1, cutoff=0.8)), word)

    return re.sub(r"\b[a-z]{5,14}\b", mend, text)


def stance_on(action: Intent, clause: str, sentence: str) -> Stance | None:
    """None when the clause does not speak of the action at all."""
    stances = [_stance(action, cue, sentence) for cue in CUES[action].finditer(clause)]
    if action == Intent.CANCEL_SUBSCRIPTION and (keeps := _KEEPS_PLAN.search(clause)):
        negated = re.search(r"\b(not|no longer|never|you)\b", clause[: keeps.start()])
        if not negated and not re.match(r"keep \w+ing\b", keeps[0]):
            return Stance.REFUSES
    return next((stance for stance in (Stance.REFUSES, *Stance) if stance in stances), None)


def cancels_something_else(clause: str) -> bool:
    return bool(_NOT_A_PLAN.search(clause)) and not _A_PLAN.search(clause)


def cancels_a_subscription(clause: str, message: str) -> bool:
    """A bare "cancel it" means a subscription only where the message speaks of one."""
    if _A_PLAN.search(clause):
        return True
    bare = bool(_NO_OBJECT.search(clause))
    if re.search(rf"\b({PLAN}|renew\w*)\b", message):
        return bare or bool(re.search(r"\b(it|that|this|mine)\b", clause))
    return bare and not _NOT_A_PLAN.search(message)


def _stance(action: Intent, cue: re.Match[str], sentence: str) -> Stance:
    before = " ".join([*words_of(_POLITE_IF.sub("", cue.string[: cue.start()])), ""])
    if _REFUSED_BEFORE.search(before) or _REFUSED_AFTER.match(cue.string, cue.end()):
        if _WAITING.search(cue.string) and "do not " not in before:  # "Still no refund" refuses nothing.
            return Stance.REPORTS
        return Stance.SUPPOSES if _SUPPOSING.search(before) else Stance.REFUSES
    if _SUPPOSING.search(before) or (cue[0] == "refunds" and _last(_WISH, before) < 0):
        return Stance.SUPPOSES
    if before.startswith(("or ", "otherwise ")) and action != Intent.EXCHANGE:
        # "Fix it or I'll cancel" is a warning, and "fix it or refund me" a request with a condition.
        return Stance.SUPPOSES if action == Intent.CANCEL_SUBSCRIPTION else Stance.WONDERS
    reported, wish = _last(_REPORTED, before), _last(_WISH, before)
    is_past = re.match(r"((?!need)\w+ed|sent)\b", cue[0])
    if reported > wish or (wish < 0 and (is_past or cue[0] == "cancellation")):
        return Stance.REPORTS
    # "My refund", with no word of wanting before it, is one that the customer already counts on.
    taken_for_granted = wish < 0 and before.endswith(("my ", "the ", "our "))
    denied = re.search(r"\b(not|never)\b( \w+){0,3} $", before)
    if denied or taken_for_granted or _HOW.search(before) or _CONDITION.search(_POLITE_IF.sub("", sentence)):
        return Stance.WONDERS
    return Stance.ASKS


def _last(pattern: re.Pattern[str], text: str) -> int:
    return max((match.start() for match in pattern.finditer(text)), default=-1)
