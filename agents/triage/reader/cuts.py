"""Where grammar moves the classifier's cuts, so that each clause does one thing and does the whole of it."""

import re
from collections.abc import Sequence

from agents.language.words import VERBS, words_of
from agents.triage.reader.joints import EXCEPTING, SWAP, only_names_things

_JOINT = re.compile(rf"(?<!\bbut )(?<!\band )\b(?=(?:{EXCEPTING})\b)|(?<=, )(?=(?:the )?\w+ (?:stays?|is staying)\b)")
_A_NOUN = re.compile(r"(refund|return) (on|for|of|was|is)\b")
_A_PREDICATE = re.compile(r"(is|are|was|were|has|have|does|do) (?!(i|you|it|there)\b)")
_NEW_WISH = re.compile(r"(?<=\w) (?=and (?:(?:i|we) (?:would|want|need)|want to|would like)\b)")
_NEW_MATTER = re.compile(r"(?<=,) (?=(?:and )?(?:separately|unrelated|secondly|by the way)\b,? \w+ \w)")
_AFTER_ALSO = re.compile(r"(.*\b(?:too|as well)(?: please| while you(?:r| are) at it)?,) (\S+ \S+ .*)")
_FAULT_THEN_DEMAND = re.compile(
    r"((?:the|my) [^,]* (?:does|do|will|did) not [^,]*,) "
    r"((?:please )?(?:refund|money back)(?: it| them| me)?(?: please)?\W*)"
)
_PUT_FIRST = re.compile(r"(?:it is |(?:as )?for )?((?:the|my|all|everything) .*\w)")
_THE_REST = re.compile(r"\b(the (rest|others?|remaining)|everything else)\b")
_LACKS_AN_OBJECT = re.compile(r".*\b(return|refund|returned|refunded|returning|back)( please)?\W*")
_AN_ORDER = r"(?:orders? )?(?:number |no\.? )?#?[a-z-]{0,4}\d{3,}"
_ONE_MORE_ORDER = re.compile(rf"(and|plus|as well as) (also )?((in|from|for|of) )?{_AN_ORDER}( too| as well)?\W*")
_ENDS_A_SUBJECT = re.compile(r"and (the|my) (\w+ ){1,3}are (all|both)\b")
_ONLY_A_TIME = re.compile(r"(\w+ ){1,4}(days?|weeks?|months?|years?) (ago|back)\W*")
_GIVING_BACK = r"(?:return(?:ing)?|send(?:ing)? back|refund)"
# Each of these holds two clauses, which are its groups.
_TWO_IN_ONE = (
    SWAP,
    _AFTER_ALSO,
    _FAULT_THEN_DEMAND,
    re.compile(r"(.*\w,) ((?:the|my) (?:\w+ ){1,3}(?:fine|ok|okay|great|perfect|lovely)\W*)"),
    re.compile(rf"(?!not )((?:{EXCEPTING}) (?:the|my) [\w -]{{1,30}}?) ((?:it all|all|every\w*) .*)"),
    re.compile(rf"((?:for |re:? )?{_AN_ORDER}(?::| -)) (.*\b(?:stays?|keep|keeping)\b.*)"),
    re.compile(rf"((?!not )(?:{EXCEPTING}) [^,]*,) ((?:i|we|please|can|could|refund|everything|all)\b.*)"),
    re.compile(rf"((?:i|we) (?:am |are |will )?keep(?:ing)? (?:the|my) [^,]*?,?) ((?:and|but) {_GIVING_BACK} .*)"),
    re.compile(
        rf"((?:please )?{_GIVING_BACK} (?:the|my) [^,]*,) "
        r"(the \w+ (?:on|of|in) (?:both|each|it|them)(?: of them)? (?:is|are|was|were|has|have) [^,]*)"
    ),
)
# "Everything but the lamp is going back" has its exception between its subject and its verb.
_EXCEPTS_MIDWAY = re.compile(
    rf"((?:everything|all)\b[^,]*?),? ((?:{EXCEPTING}) (?:the|my) [\w -]{{1,60}}?),? "
    r"((?:is|are) (?:going|coming) back\b.*|(?:needs|has) to (?:go back|be re(?:turn|fund)ed)\b.*)"
)
_NOT_THIS_BUT_THAT = re.compile(
    r"it is not ((?:the|my) [\w -]{1,40}?) (?:that )?(i (?:want|need|would like) (?:refunded|to return|a refund for))"
    r"[,;]? (?:it is|but) ((?:the|my) [\w -]{1,40})\W*"
)


def recut(clauses: list[str]) -> list[str]:
    """An exception is a clause of its own, and a thing put first is not: "the lamp I want refunded"."""
    if cleft := _NOT_THIS_BUT_THAT.fullmatch(" ".join(clauses)):
        return [f"{cleft[2]} {cleft[3]},", f"not {cleft[1]}"]
    clauses = _with_whole_phrases(_with_its_object(_with_the_exception_last(clauses)))
    for joint in (_NEW_WISH, _NEW_MATTER):
        clauses = [part for clause in clauses for part in joint.split(clause)]
    return [part.strip() for clause in clauses for part in _parts_of(clause) if words_of(part)]


def _with_the_exception_last(clauses: list[str]) -> list[str]:
    for end in range(1, min(len(clauses), 3) + 1):
        if (found := _EXCEPTS_MIDWAY.fullmatch(" ".join(clauses[:end]))) and only_names_things(found[2]):
            said = found[3].rstrip(".!?")
            return [f"{found[1]} {said}", found[2] + found[3].removeprefix(said), *clauses[end:]]
    return clauses


def _with_its_object(clauses: list[str]) -> list[str]:
    first = _PUT_FIRST.fullmatch(clauses[0]) if len(clauses) > 1 and re.match(r"(i|we|that)\b", clauses[1]) else None
    if not first:
        return clauses
    is_the_rest = "the rest" in first[1] or (_THE_REST.search(first[1]) and _LACKS_AN_OBJECT.fullmatch(clauses[1]))
    is_a_thing = first[1].startswith(("the ", "my ")) and only_names_things(first[1])
    return [" ".join(clauses[:2]), *clauses[2:]] if is_the_rest or is_a_thing else clauses


def _parts_of(clause: str) -> Sequence[str]:
    halves = next(filter(None, (pattern.fullmatch(clause) for pattern in _TWO_IN_ONE)), None)
    return halves.groups() if halves else _JOINT.split(clause)


def _with_whole_phrases(clauses: list[str]) -> list[str]:
    """Cut from "a goodwill refund", its last word would read as a command. Nor is a subject or a list cut short."""
    whole = clauses[:1]
    for clause in clauses[1:]:
        is_cut_off = _A_NOUN.match(clause) and re.search(r"\b(an?|the|my) (\S+ )?[\w%]+$", whole[-1])
        is_a_subject = re.fullmatch(r"(the|my) .*\w", whole[-1]) and only_names_things(whole[-1])
        has_its_verb = _A_PREDICATE.match(clause) or (len(whole) == 1 and _ENDS_A_SUBJECT.match(clause))
        lists_orders = _ONE_MORE_ORDER.fullmatch(clause) and re.search(r"\d{3},?$", whole[-1])
        dates_it = _ONLY_A_TIME.fullmatch(clause) and whole[-1][-1].isalnum() and not VERBS & {*words_of(clause)}
        belongs = is_cut_off or (is_a_subject and has_its_verb) or lists_orders or dates_it
        whole[-1:] = [f"{whole[-1]} {clause}"] if belongs else [whole[-1], clause]
    return whole
