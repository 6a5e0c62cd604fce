"""Grammar's opinion of a clause: whether it asks for a refund or a cancellation, refuses one, or only mentions it.

Embeddings cannot tell "cancel it" from "don't cancel it". So the classifier says what a clause is about, and this
says whether it has the form of a request. A form that is not listed here does not ask.
"""

import re
from difflib import get_close_matches
from enum import Enum, auto

from agents.contracts import Intent
from agents.language.words import words_of


class Stance(Enum):
    REFUSES = auto()
    ASKS = auto()
    MENTIONS = auto()  # In a report, a supposition, a quotation, a question of how, or on a condition.


PLAN = r"(subscri\w+ons?|subs?|plans?|memberships?|renewals?|auto.?renew\w*|trial|recurring|monthly|yearly|annual)"
_SERVICE = rf"({PLAN}|account|service|contract|billing)"
_MONEY = r"(money|cash|funds|payment|amount|charge|cost|price|[$€£¥] ?[\d.,]+|\d[\d.,]*( ?[$€£¥]| \w+)?)"
_FEW_WORDS = r"(\S+ ){0,6}?"
CUES = {
    Intent.REFUND_REQUEST: re.compile(
        r"\b(refund(s|ing|ed)?|reimburs\w+|repa(y|id)|return(ing|ed)?|revers(e|ed|al))\b"
        rf"|(?<!\w){_MONEY} {_FEW_WORDS}back\b(?! in\b)"
        r"|\b(send|sending|sent|take|ship|shipping|post|mail|give|pay|put|want|like|need|get|have|credit|go(es|ing)?"
        r"|receive) "
        rf"{_FEW_WORDS}back\b(?! in\b)(?<!get back)"
        r"|\bcredit(ed)? (me|my|it|the|that)\b|(?<=\bwant )what (i|we) paid\b"
    ),
    Intent.CANCEL_SUBSCRIPTION: re.compile(
        r"\b(cancel(l?ing|l?ed|lation)?|terminat\w+|discontinue\w*|unsubscrib(e|ing))\b"
        r"|\b(end|stop|close|shut|wind|quit|drop|kill|turn off|switch off|disable|take me off|opt out of"
        r"|give up"
        r"|(?<=\bam )(ending|stopping|closing|quitting)) (?!of\b)"
        rf"{_FEW_WORDS}{_SERVICE}\b"
        rf"|\b(ended|stopped|closed|dropped|turned off) {_FEW_WORDS}{_SERVICE}\b"
        r"|\bstop (billing|charging|renewing)\b|\b(end|stop) (it|(that|this) one)\b"
        r"|\bend (that|this)(?= (and|please|now|for)\b|\W*$)"
        r"|\b(end|stop) (the|my|our|all|future) (\w+ ){0,2}(deliveries|shipments)\b(?! (to|being|from|\w+ing)\b)"
    ),
    Intent.INVOICE_REQUEST: re.compile(r"\b(invoices?|receipts?)\b"),
}

_OFFERS = {
    Intent.EXCHANGE: re.compile(
        r"\b((send|post|ship|offer)\w* (me |us )?(an? )?)?(replace\w*|exchange|swap|another|(a )?new one)\b"
    ),
    Intent.HUMAN_REQUEST: re.compile(
        r"\b((talk|speak|put me through) to (a |an )?)?(manager|person|human|agent|call me)\b"
    ),
}

# The forms of a request, each at the start of a clause.
_LEAD_IN = (
    r"(?:(?:and|but|so|then|also|just|only|now|please|kindly|simply|actually|yes|yeah|ok|okay|hi|hello|hey|sorry|oh"
    r"|well|anyway|therefore|still|instead|urgent|ps|p s|thanks|second|finally|in that case|i think|i am afraid|\d+"
    r"|separately|secondly|lastly|additionally"
    r"|while you are (?:at it|(?:in )?there)|(?:this is|(?:take|accept|consider) this)(?: \w+){0,3} notice that) ){0,6}"
)
_ADVERBS = r"(?:(?:\w+ly|just|still|also|now|do|therefore|much|very|hereby|rather|sooner|please) ){0,3}"
_WISHING = (
    "wants?|needs?|like|love|wish|prefer|appreciate|expect|demand|request|require|ask|insist|decided|ought|have to"
    "|(?:(?<=rather )|(?<=sooner ))(?:have|be|get)"
)
_INTENDING = (
    "requesting|asking|looking|hoping|wanting|writing|ready|going|returning|sending|cancell?ing|seeking|after"
    "|(?<=am )(?:ending|stopping|closing|quitting|terminating)"
)
# "Cancelling my plan would be a shame" is no short form of "I am cancelling my plan".
_AS_A_SUBJECT = r"(?: it| this| that| (?:the|my)(?: (?!it\b|which\b|that\b)\w+){1,2})? (?:is|was|would|seems)\b"
_COMMANDS = (
    "refund|return|cancel|reimburse|credit|send|give|take|put|pay|stop|end|close|terminate|discontinue|unsubscribe|turn"
    "|switch|process|issue|arrange|make|go ahead|let|get|reverse|undo|start|set|shut|remove|accept|email|resend|kill"
    "|scrap|drop|quit"
)
_REQUEST = re.compile(
    rf"{_LEAD_IN}(?:"
    rf"(?:do |you can )?(?:{_COMMANDS})\b"
    rf"|(?:(?:i|we) )?{_ADVERBS}(?:(?:would|should|will|have|must|am) )?{_ADVERBS}(?:{_WISHING})\b"
    rf"|(?:(?:i|we) )?{_ADVERBS}(?:(?:am|are|will be) )?{_ADVERBS}(?:{_INTENDING})\b(?!{_AS_A_SUBJECT})"
    r"|(?:i|we) (?:will|must|shall|would be (?:\w+ )?(?:grateful|obliged|happy)|(?:was|am) (?:wonder|hop)ing)\b"
    r"|(?:can|could|would|will|may) (?:you|someone)\b|might (?:i|we)\b|(?:i|we) hereby\b"
    r"|(?:can|could|may) (?:i|we|it|they|this|that|these|those|the|my|mine|ours|order|one)\b"
    r"|(?:is|would) (?:it )?(?:be )?(?:possible|ok|okay)\b|(?:is there )?any (?:chance|way)\b|are you able\b"
    r"|(?:it is )?time (?:to|for|you)\b|you owe\b|(?:items|things) to (?:return|refund) the\b"
    r"|(?:a |full )*(?:money back|refund)\b"
    r")"
)
# These may stand anywhere in it.
_PLEA = re.compile(
    r"\b(please|kindly)\b|\b((has|have|needs?) to|can) (go|come) back\b|\b(is|are) (going|coming) back\b"
    r"|\bneeds? (refunding|returning|cancell?ing|to be)\b|\bwant (my|the|a) (money|refund)\b"
    rf"|\b(i|we) {_ADVERBS}(would {_ADVERBS}like|want|need|(am|are) (after|returning|sending))\b|\bbe for you to\b"
)
_POLITE_IF = re.compile(
    r"\b(wonder\w*|know|see|ask\w*|check|grateful|appreciate( it)?|great|nice|good|happy) (if|whether)\b"
    r"|\b(?:remember|sure) if\b"
    r"|\b(?:if|provided) (at all )?(possible|you (could|can|would|please|do not mind)(?! not)"
    r"|that is (ok|okay|alright|possible)|i (can|could|may)(?! not)|it is not too (late|much trouble)"
    r"|(it|that|you) (is|has|have) not (been )?(done )?(so |it |that )?(already|yet)(?! \w)"
    r"|(i am|it is|they are) (still )?(eligible|allowed|in time"
    r"|(within|inside|in) the (\w+ )?(window|period|\d+ days)))\b"
)
_CONDITION = re.compile(r"\b(if|unless|otherwise|or else|in case|in the event|provided|suppos\w+|hypothetically)\b")
_DOUBT = re.compile(
    r"\b(whether|might(?! (i|we)\b)|maybe|perhaps|thinking|considering|tempted|how(?! about)|where"
    r"|(?<!\bwant )(?<!\blike )(?<!\bback )(?<!\brefund )what(?! (i|we) paid)"
    r"|why|eligible|entitled|know|said|says|told|would have|was going|were going|nearly|almost|before)\b"
    r"|^(or|when|once|should) |\b(and|or) (i|we) (will|shall)( be)? $"
)
_NEGATION = re.compile(r"\b(not|never|no longer|neither|nor|without)\b|\bno (?=\w+ )(?!(?:go|please|i|just|and) )")
# Between a "not" and the thing that it refuses, only words of wanting may stand.
_WANTING = (
    "want|wanting|wish|need|like|expect|expecting|require|ask|asking|request|requesting|look|looking|trying|seeking"
    "|after|interested|bother|worry|plan|planning|intend|going|mean|point|actually|really|even|for|to|in|about|with|a"
    "|an|any|the|my|your|you|me|it|this|that|be|get|have|issue|give|process|full|another|longer|more|or|and|refund|cancel"
)
_REFUSED_BEFORE = re.compile(
    r"(?<!\bcan )(?<!\bcould )(?<!\bdid )(?<!\bwhy )"
    rf"\b(not|no|never|without|instead of|rather (.* )?than|forget|skip) (({_WANTING}) )*$"
)
_CALLED_OFF = re.compile(r"(?<!not )\b(drop|withdraw|scrap|cancel|undo|reverse|stop) (the|my|that|this) $")
_REFUSED_AFTER = re.compile(
    r" ?(\w+ )?((is|are|will) )?((not|no longer) (be )?(needed|necessary|required|wanted|what)|unnecessary)\b"
)
_A_CONTROL = re.compile(r" (button|link|option|page|label)\b")  # "There is no cancel button" refuses nothing.
_KEEPS_PLAN = re.compile(
    rf"\b(keep|keeping|stay on|continue with) (?!\w+ing\b|an eye|track|tabs){_FEW_WORDS}{_SERVICE}\b"
    r"|\b(stay|remain) (subscribed|a (member|subscriber))\b"
    rf"|\bleave {_FEW_WORDS}{_SERVICE} (alone|as it is|running|active)"
)
# Here the negation is the request.
_ENDS_PLAN = re.compile(
    rf"{_LEAD_IN}(make sure (that )?(\w+ ){{1,3}}does |((i|we) )?((do|will|am|would) )?)(not|no longer) (\w+ ){{0,6}}?"
    rf"(renew\w*|continu\w+|subscribed|(charge|bill) me again|(want|need) (the|my|this) (\w+ )?{PLAN})\b"
    r"(?! (to|(?!renewed|continued|extended)\w+ed|back|fee|payment|charge|money|invoice|receipt)\b)"
)
_COURTESY = re.compile(r",( (thanks|thank you|please|sorry|cheers))?\W*$")
_GIVES_UP_MONEY = re.compile(
    rf"{_LEAD_IN}(you know what )?(you can )?keep (the|this|last) "
    r"((month |year |last |latest )?(money|cash|payment|fee)|\d+)$"
)
_SHARES_THE_WISH = re.compile(r"(and|plus|then) (then |also )?(to|be|get|have|receive|obtain)\b")
_A_FURTHER_PLEA = re.compile(r"(and|then|plus)( then| also)? please \w+ (the|my|all)\b")
_ONE_WISH = re.compile(rf"{_LEAD_IN}(i|we) (would )?{_ADVERBS}(like|want|wish|need) to( (?!(i|we|you)\b)\w+)+")
_WANTED_ENDED = re.compile(rf"(^|, |and )(the|my) (\w+ )?{PLAN} (shut|stopped|ended|closed|cancell?ed|terminated)\b")
A_PLAN = re.compile(rf"\b({_SERVICE}|charging|renew\w*|subscribed)\b")
RECURRING = re.compile(r"\b(last|latest|most recent|this month) (payment|charge)\b")
BOTH_PAYMENTS = re.compile(r"(?<!\bnot )\bboth (of )?(the |these |those |my )?(\S+ )?(payments|charges)\b")
WHERE_IS = re.compile(rf"{_LEAD_IN}(where (is|are|has|have)|when (is|are|will|does|do)) (my|the|order|#?\d+)\b")
FORBIDS_ENDING = re.compile(rf"{_LEAD_IN}do not (shut|end|close|terminate|kill|switch|turn|cut) (?!up\b|on\b)")
_OBJECT = re.compile(
    r"\b(?:cancel|stop|end|terminate|close) (?:the|my|our|this|that|an?) ((?:[\w-]+ ){0,3}?[\w-]+)"
    r" (?:on|of|for|from|in|at|and|as|so|because|please|now|today)\b"
)
_THE_PLAN_ITSELF = rf"(.* )?({_SERVICE}|payments?|charges?|debit|deliveries|shipments)( \w+ly| right| while .*)?"
_AT_ANOTHER_TIME = re.compile(
    r"\b(next time|any ?time|(in|from) (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)\b"
    r"|\b(for ([\w-]+ ){1,3}(weeks?|months?|while|bit)|for now|temporarily|(this|next) week)\b"
    r"|\bwhile (i|we)\b(?! (have|remember))"
    r"|\b(when|once|after|until) (?!you |all\b|that\b)"
    r"(?!.*\b(period|term|month|year|cycle|expires?|runs out|renewal|trial)\b)"
)
_OF_ONESELF = re.compile(r"\b(take (me|us) off|be unsubscribed)\b")
_A_MAILING = re.compile(r"\b(newsletters?|e-?mails|mailing|texts|list|marketing|promo\w*|spam|offers|adverts|ads)\b")
_NOT_A_PLAN = re.compile(r"\b(order\w*|purchase|delivery|shipment|item|newsletter|emails|mailing|payment|\d{4,})\b")
_KEYWORDS = [
    "refund",
    "refunded",
    "cancel",
    "cancelled",
    "return",
    "subscription",
    "invoice",
    "money",
    "want",
    "please",
]
_BY_EAR = {"wana": "want to", "wud": "would", "cud": "could", "shud": "should", "bak": "back", "dubble": "double"}


def respelt(word: str, *, is_known: bool) -> str:
    """A slip in one of the few words on which money turns, mended. The examples hold some slips too."""
    if word in _BY_EAR or len(word) < 4:
        return _BY_EAR.get(word, word)
    alike = [keyword for keyword in _KEYWORDS if keyword[0] == word[0]]
    swapped = [keyword for keyword in alike if sorted(keyword) == sorted(word) or word in _without_a_vowel(keyword)]
    return next(iter(swapped or ([] if is_known else get_close_matches(word, alike, 1, cutoff=0.8))), word)


def _without_a_vowel(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at, letter in enumerate(word) if letter in "aeiou"]


def one_action_each(clause: str) -> list[str]:
    """A clause has one label, so "end my plan and refund this month" must be two."""
    for joint in re.finditer(r",? (?=(and|plus|then) )|, | ?[+/] ?", clause):
        parts = clause[: joint.start()], clause[joint.end() :]
        first, second = ({action for action, cue in CUES.items() if cue.search(part)} for part in parts)
        asks_too = _REQUEST.match(_plain(parts[1])) or _SHARES_THE_WISH.match(parts[1])
        starts_afresh = not second and _A_FURTHER_PLEA.match(parts[1])
        if first and ((second and first.isdisjoint(second) and asks_too) or starts_afresh):
            return [parts[0], *one_action_each(parts[1])]
    return [clause]


def stance_on(action: Intent, clause: str, sentence: str) -> Stance | None:
    """None when the clause does not name the action at all."""
    if action == Intent.CANCEL_SUBSCRIPTION:
        if (keeps := _KEEPS_PLAN.search(clause)) and not re.search(r"\b(not|no|never|you)\b", clause[: keeps.start()]):
            return Stance.REFUSES
        if _WANTED_ENDED.match(clause) and _is_wished_for(sentence[: max(sentence.find(clause), 0)]):
            return Stance.MENTIONS if _is_hedged("", clause, sentence) else Stance.ASKS
        if _ENDS_PLAN.match(_plain(_COURTESY.sub("", clause).rpartition(", ")[2])) and not CUES[action].search(clause):
            return Stance.MENTIONS if _is_hedged("", clause, sentence) else Stance.ASKS
    elif action == Intent.REFUND_REQUEST and _GIVES_UP_MONEY.match(_plain(clause)):
        return Stance.REFUSES
    stances = {_stance(cue, sentence) for cue in CUES[action].finditer(clause)}
    return next((stance for stance in Stance if stance in stances), None)


def is_commanded(action: Intent, clause: str) -> bool:
    """Even on a condition, as in "if it is active, cancel it", or in passing, as in "and the plan stopped"."""
    parts = (_plain(part) for part in re.split(r",|\bthen\b", clause))
    if action == Intent.CANCEL_SUBSCRIPTION and _WANTED_ENDED.search(clause):
        return True
    verbs = "cancel" if action == Intent.CANCEL_SUBSCRIPTION else "refund|reimburse"
    return any(re.match(rf"{_LEAD_IN}({verbs})( (it|me|my|the|this)\b|$)", part) for part in parts)


def turns_down(offer: Intent, clause: str) -> bool:
    """As in "no need for a manager"."""
    cues = _OFFERS[offer].finditer(clause) if offer in _OFFERS else ()
    befores = [_plain(clause[: cue.start()]) + " " for cue in cues]
    return bool(befores) and all(_REFUSED_BEFORE.search(b) and not _CONDITION.search(b) for b in befores)


def is_a_request(clause: str, sentence: str) -> bool:
    """For one that puts the action in words of its own, as in "please shut my plan down"."""
    plain = _plain(clause)
    return _has_the_form(plain.split()) and not _NEGATION.search(plain) and not _is_hedged(plain, clause, sentence)


def is_unconditional(clause: str, sentence: str) -> bool:
    """Neither supposed nor quoted."""
    return not _is_hedged(_plain(clause), clause, sentence) and not _AT_ANOTHER_TIME.search(clause)


def may_cancel_something_else(clause: str, message: str) -> bool:
    """The object must be the plan itself. A bare "it" is one only if the message has nothing else to cancel."""
    if (found := _OBJECT.search(clause)) and not re.fullmatch(_THE_PLAN_ITSELF, found[1]):
        return True
    if A_PLAN.search(clause):
        return False
    if _OF_ONESELF.search(clause):
        return bool(_NOT_A_PLAN.search(clause) or _A_MAILING.search(message))
    has_another_object = _NOT_A_PLAN.search(RECURRING.sub("", message)) and not re.search(rf"\b{PLAN}\b", message)
    return bool(_NOT_A_PLAN.search(clause) or has_another_object)


def _stance(cue: re.Match[str], sentence: str) -> Stance:
    if _A_CONTROL.match(cue.string, cue.end()):
        return Stance.MENTIONS
    clause, before = cue.string, _plain(cue.string[: cue.start()]) + " "
    is_called_off = cue[0] in ("refund", "return", "cancellation") and _CALLED_OFF.search(before)
    if is_called_off or _REFUSED_BEFORE.search(before) or _REFUSED_AFTER.match(clause, cue.end()):
        return Stance.MENTIONS if _CONDITION.search(before) else Stance.REFUSES
    # What follows the last comma governs the cue: "it is not for me, so refund it".
    near = _plain(re.split(r"[,:;–—]| - ", clause[: cue.start()])[-1])
    openings = (before, near, re.split(r"\b(?:and|so)\b", near)[-1])
    asking = any(_has_the_form(f"{opening} {_plain(clause[cue.start() :])}".split()) for opening in openings)
    asking |= bool(_SHARES_THE_WISH.match(clause)) and _wishes_to(sentence[: max(sentence.find(clause), 0)])
    rest = clause[cue.end() :]
    is_put_off = cue.re is CUES[Intent.CANCEL_SUBSCRIPTION] and _AT_ANOTHER_TIME.search(rest)
    asking &= not is_put_off and not (cue[0] == "return" and re.match(r" (me to|my call|to)\b", rest))
    is_plain = not _NEGATION.search(f"{near} {cue[0]}") and not _is_hedged(near, clause, sentence)
    return Stance.ASKS if asking and is_plain else Stance.MENTIONS


def _is_wished_for(lead: str) -> bool:
    """Whether a wish is still open at the end of these words, as after "I would like the fee returned"."""
    return bool(re.search(r"\b(like|want|need) (the|my|that|this)\b[^,]*$", lead)) and not _NEGATION.search(lead)


def _wishes_to(lead: str) -> bool:
    """Whether these words are one "I would like to…", which a further verb can share."""
    return bool(_ONE_WISH.fullmatch(_plain(lead))) and not _NEGATION.search(lead) and not _DOUBT.search(lead)


def _has_the_form(words: list[str]) -> bool:
    plain = " ".join(words)
    return bool(_REQUEST.match(plain) or _PLEA.search(plain))


def _is_hedged(opening: str, clause: str, sentence: str) -> bool:
    """By its own opening words, by a condition anywhere in its sentence, or by quotation marks."""
    earlier = sentence[: max(sentence.find(clause), 0)] + clause[: len(clause) // 2 + 1]
    is_quoted = len(re.findall('["“”]', earlier)) % 2 == 1
    return is_quoted or bool(_DOUBT.search(opening + " ") or _CONDITION.search(_POLITE_IF.sub("", sentence)))


def _plain(text: str) -> str:
    return " ".join(words_of(_POLITE_IF.sub(lambda match: "please" if match[1] else "", text)))
