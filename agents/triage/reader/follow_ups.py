"""What a message would mean after one of triage's replies: an answer, a correction, second thoughts, or thanks."""

import re
from datetime import date
from typing import Literal

from agents.contracts import Intent, Mention, Role
from agents.language.words import FUNCTION_WORDS, NUMBER_WORDS, VERBS, word_set, words_of
from agents.triage.reader.clauses import LIKELY, Aside, Clause, Label
from agents.triage.reader.grouping import CHANGES_OF_MIND, wavers
from agents.triage.reader.joints import FIRM
from agents.triage.reader.loose_ends import NOT_NEGLIGIBLE, is_asked_for_and_kept, may_spare_in_an_answer
from agents.triage.reader.mentions import mentions_in, things_in
from agents.triage.reader.references import references_in
from agents.triage.reader.roles import as_an_answer
from agents.triage.reader.stance import A_PLAN, is_a_request
from agents.triage.reading import Reading

SURE_OF_A_WITHDRAWAL = 0.8
MIN_WORDS_OF_SUBSTANCE = 7
_SECOND_THOUGHTS = (Aside.SATISFIED, Aside.EXCEPTION, Intent.EXCHANGE)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_PLACE = re.compile(r"[1-6](st|nd|rd|th)?")
_AROUND_A_PLACE = FUNCTION_WORDS | word_set("one number option order item list mean meant thank cheers want refund go")
_AROUND_ALL = word_set("all two three four orders items everything like return refunded need")
_ALL = re.compile(r"\b(both|all of them|all (two|three|four))\b(?! (the )?\w+s\b(?<!orders)(?<!thanks))")
_EVERYTHING = re.compile(r"\b(both|either|neither|everything|all|any of|whole|entire|the lot)\b(?! else)(?<!after all)")
_RESERVATION = re.compile(
    r"\b(but(?! (only|just|not for|not the))|until|unless|once|when|if(?! (you|possible|that)))\b"
)
_THAT_IS_ALL = re.compile(r"\b(nothing (else|more|further)|that is (all|everything))\b")
_INSTEAD = re.compile(r"\b(instead|meant|actually|correction|on second thought)|^(\w+\W+)?wrong (item|one|order|thing)")
_ALSO = re.compile(
    r"\b(also|too(?! \w+\b(?<!please))|as well|in addition|add|same goes)\b|([.!?]|^yes\W*) and (the|my)\b"
)
_A_CHANGE = re.compile(
    r"\b(now|after all|actually|again|turn\w+ out|fixed|fine|ok|okay|work\w*|fits?|new|keep\w*|stay\w*"
    r"|too|also|as well|both|all|everything|so|but)\b"
)
_IN_PASSING = re.compile(r"\b(thanks?|cheers|by the way|btw)\b")
_CALLS_OFF = re.compile(
    r"(?:(?:oh|ok|okay|actually|sorry|please|and|so),? )*(?:forget|never mind|scratch|skip|do not bother)"
    r"(?: about| with)? ((?:the|my) (?:[\w-]+ ){0,2}[\w-]+)\W*"
)
_GOES_FURTHER = re.compile(
    r"\b(too|also|as well|either|both|all|whole|\w+thing|rest|others?|refund|money|order|instead|not|no)\b"
)
_ACQUIESCES = re.compile(
    r"((ok|okay|great|good|fine|alright|right|perfect|lovely|understood|no|oh|well|fair enough),? )*"
    r"((i|we) will|no need|do not (bother|worry))\b(?!.*\b(not|but|unless|if|need|want|expect|you|your)\b)"
)
_RECOUNTS = re.compile(
    r"(\w+,? ){0,4}(make (it|that)|should (be|have been|have said)|meant) (all |just |only )?"
    rf"(?P<count>[1-9]|{'|'.join(NUMBER_WORDS)})( of them)?(,? please| (?P<noun>\w+))?\W*"
)
# In a first message this is a reason for a return, so the classifier takes it for background.
_A_CHANGE_OF_MIND = re.compile(r"(?<!\bnot )\b(changed (my|our) minds?|change of (heart|mind))\b")
_GOOD_NEWS = re.compile(
    r"\b((good|great) news|false alarm|turn(s|ed) out|(my|user) (own )?(mistake|error|fault|bad)"
    r"|(i|we) (have )?(just )?(found|figured|worked out|managed|fixed|sorted)|(works?|working|fine|ok|okay) (now|again)"
    r"|(?<!post )(?<!send )(?<!ship )(?<!pack )(?<!back )(it|them) (myself|ourselves))\b"
)


def as_a_follow_up(clauses: list[Clause], today: date) -> Reading:
    def has(label: Label) -> bool:
        return any(clause.chance_of(label) >= LIKELY for clause in clauses)

    message = " ".join(clause.text for clause in clauses)
    continues = has(Aside.ADDITION) or any(map(_adds_to_a_refund, clauses))
    adds = continues or bool(_ALSO.search(message))
    withdrawals = _withdrawals(clauses)
    ends_by_withdrawing = bool(withdrawals) and withdrawals[-1] is clauses[-1]
    yes = has(Aside.YES) or bool(re.match(r"(yes|yeah|yep|yup)\b", message))
    yes &= not _RESERVATION.search(message)
    no = has(Aside.NO) or bool(re.match(r"(no|nope|nah)\b(?! (problem|worries))", message))
    asks_for_more = any(
        (c.is_spelt_out and _ALSO.search(c.text)) or c.chance_of(Aside.ADDITION) >= 0.9 for c in clauses
    )
    said = references_in(as_an_answer(clauses), today)
    praised = [mention for mention in said.mentions if mention.role == Role.PRAISED and mention.definite]
    said = said.but(tangled=said.tangled or is_asked_for_and_kept(said.mentions, praised))
    # The "no" of "no, nothing else" takes nothing back.
    unsettled = [c for c in clauses if not (_THAT_IS_ALL.search(message) and c.label in (Aside.NO, Aside.THANKS))]
    return Reading(
        references=said.but(may_spare=said.may_spare or may_spare_in_an_answer(clauses)),
        choice=_choice(message),
        agrees=None if yes == no else yes,
        asks_back=any(map(_is_a_question, clauses)),
        corrects=(has(Aside.CORRECTION) or bool(_INSTEAD.search(message))) and not adds and not ends_by_withdrawing,
        adds=adds,
        continues=continues or bool(re.search(r"\b(on|to|in) the same (return|refund)\b", message)),
        withdraws=bool(withdrawals),
        wavers=any(wavers(clause, *(() if asks_for_more else _SECOND_THOUGHTS)) for clause in unsettled)
        or _brings_good_news(clauses, message)
        or (bool(_A_CHANGE_OF_MIND.search(message)) and not any(clause.is_spelt_out for clause in clauses)),
        only_points=not adds and all(map(_only_points, clauses)) and not all(map(_is_a_courtesy, clauses)),
        only_praises=_only_praises(clauses, message),
        called_off=_called_off(clauses),
        recount=_recount(clauses),
        means_all=bool(_EVERYTHING.search(message)),
        has_substance=sum(len(words_of(c.text)) for c in clauses if not _is_a_courtesy(c)) >= MIN_WORDS_OF_SUBSTANCE,
        thanks=has(Aside.THANKS) or bool(re.search(r"\b(thanks?|thx|ty|cheers|appreciated?)\b", message)),
    )


def _adds_to_a_refund(clause: Clause) -> bool:
    """The classifier may be split between two labels that come to the same."""
    is_either = clause.chance_of(Aside.ADDITION, Intent.REFUND_REQUEST) >= FIRM
    return is_either and clause.chance_of(Aside.ADDITION) >= NOT_NEGLIGIBLE


def _is_a_courtesy(clause: Clause) -> bool:
    asks_nothing = (
        clause.chance_of(*Intent, Aside.COMPLAINT) < NOT_NEGLIGIBLE and clause.chance_of(Aside.WITHDRAWAL) < 0.8
    )
    return clause.label == Aside.THANKS or (asks_nothing and bool(_ACQUIESCES.match(clause.text)))


def _only_points(clause: Clause) -> bool:
    """As "the blue one" does."""
    is_faint = clause.label == Aside.ADDITION and clause.confidence < LIKELY
    is_firm = clause.label == Aside.CORRECTION and clause.chance_of(Aside.CORRECTION, Aside.REFERENCE) >= FIRM
    says_more = VERBS & {*words_of(re.sub(r"\b(it|that) (is|was)\b|\bplease\b", "", clause.text))}
    return (is_faint or is_firm or clause.label == Aside.REFERENCE) and not says_more


def _recount(clauses: list[Clause]) -> Mention | None:
    """As in "make it three", where no other clause asks for anything or takes anything back."""
    firm = [c for c in clauses if c.label == Aside.CORRECTION and c.confidence >= FIRM]
    found = _RECOUNTS.fullmatch(firm[0].text) if len(firm) == 1 else None
    if not found or any(c.is_sure or c.refuses or wavers(c) or things_in(c.text) for c in clauses if c is not firm[0]):
        return None
    return Mention(words=found["noun"] or "", quantity=NUMBER_WORDS.get(found["count"]) or int(found["count"]))


def _brings_good_news(clauses: list[Clause], message: str) -> bool:
    """The fault may be gone. The classifier takes such reports for complaints, or for matters for staff."""
    if any(clause.is_sure and clause.label != Intent.OTHER for clause in clauses) or _ALSO.search(message):
        return False
    reports = [c for c in clauses if c.label == Intent.OTHER and "?" not in c.text and not is_a_request(c.text, c.text)]
    may_be_content = any(clause.chance_of(Aside.SATISFIED, Aside.WITHDRAWAL) >= 0.1 for clause in reports)
    return may_be_content or bool(_GOOD_NEWS.search(message))


def _only_praises(clauses: list[Clause], message: str) -> bool:
    wavering = [clause for clause in clauses if wavers(clause, *_SECOND_THOUGHTS)]
    are_praise = all(c.label == Aside.SATISFIED and things_in(c.text) and not wavers(c) for c in wavering)
    is_in_passing = _IN_PASSING.search(message) and not _A_CHANGE.search(message)
    return bool(wavering) and are_praise and bool(is_in_passing or any(clause.is_spelt_out for clause in clauses))


def _called_off(clauses: list[Clause]) -> tuple[Mention, ...]:
    """Only if the rest of the message names nothing else, and asks for nothing."""
    found = [(clause, match[1]) for clause in clauses if (match := _CALLS_OFF.fullmatch(clause.text))]
    if len(found) != 1:
        return ()
    [(calling, name)] = found
    others = [clause for clause in clauses if clause is not calling]
    if any(c.intent or c.refuses or _GOES_FURTHER.search(c.text) or A_PLAN.search(c.text) for c in others):
        return ()
    if any(clause.chance_of(*CHANGES_OF_MIND, Aside.REFUSAL) >= NOT_NEGLIGIBLE for clause in others):
        return ()
    named = mentions_in(name, Role.ASKED)
    return tuple(named) if len(named) == 1 and not any(things_in(clause.text) for clause in others) else ()


def _is_a_question(clause: Clause) -> bool:
    """A request in the form of one is none."""
    opens_as_one = re.match(r"(how|what|which|when|why|can|could|do|does|did|is|was|will|would)\b", clause.text)
    return bool(opens_as_one) and "?" in clause.text and not clause.is_spelt_out


def _withdrawals(clauses: list[Clause]) -> list[Clause]:
    """None if the message goes on to ask after all. One that is only likely wavers, and leads to a question."""
    found = [c for c in clauses if c.chance_of(Aside.WITHDRAWAL) >= SURE_OF_A_WITHDRAWAL and not c.intent]
    found = [clause for clause in found if Intent.REFUND_REQUEST not in clause.asks]
    if len(clauses) > 1 and all(c.label == Aside.WITHDRAWAL and c.confidence >= LIKELY for c in clauses):
        return clauses  # Each bears the other out.
    after = clauses[clauses.index(found[-1]) + 1 :] if found else []
    return [] if any(clause.asks and not clause.is_sure for clause in after) else found


def _choice(message: str) -> int | Literal["all"] | None:
    """Only a message that holds nothing else picks by place: "the 2 litre" does not."""
    words = words_of(message)
    if len(words) > 8 or "not" in words or re.search(r"\b(a|one) second\b", message):
        return None
    rest = [word for word in words if word not in _AROUND_A_PLACE]
    if _ALL.search(message) and {*rest} <= _AROUND_ALL:
        return "all"
    [word] = rest if len(rest) == 1 else [""]
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else int(word[0]) if _PLACE.fullmatch(word) else None
