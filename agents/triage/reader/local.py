"""The local reader, from a message to a `Reading`. It needs no key and no network."""

import re
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal

from django.utils import timezone

from agents.contracts import MAX_REFERENCES, MAX_WORDS_LENGTH, CustomerConstraint, CustomerRequest, Intent, Role
from agents.language.embedding import load_embedder
from agents.language.masks import without_masks
from agents.language.words import normalise, words_of
from agents.triage.reader.clauses import clauses_of, is_an_addition, sentences_of
from agents.triage.reader.grouping import requests_in, role_of, said_for
from agents.triage.reader.labelling import Aside, Clause, label_clauses
from agents.triage.reader.limits import limits_in
from agents.triage.reader.references import Said, references_in
from agents.triage.reading import SURE, Reading
from handoffs.digests import digest, version_of
from handoffs.metering import Model

MAX_CLAUSES = 150
MAX_SENTENCE_LENGTH = 1500
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_PLACE = re.compile(r"(?:^|#|\b(?:number|option|no\.?|the) )([1-6])(?:st|nd|rd|th)?\b(?![.,]\d| \w+s\b)")
_ALL = re.compile(r"\b(both|all of them|all (two|three|four))\b(?! (the )?\w+s\b(?<!orders)(?<!thanks))")
_CORRECTION = re.compile(
    r"\b(instead|meant|actually|wrong (order|one|number)|correction|make that|should (be|have been)"
    r"|on second thought|changed my mind|my mistake)"
)
_ADDITION = re.compile(r"\b(also|too|as well|in addition|add)\b")


@cache
def local_model() -> Model:
    """Its version follows its grammar, its examples and its embedding model."""
    embedder = load_embedder()
    version = digest([version_of(Path(__file__).parent), embedder and embedder.identity])[:12]
    return Model(provider="seamdesk", name="local" if embedder else "local-lexical", version=version, metered=False)


def read(text: str, *, message_id: int, sent_at: datetime, subject: str = "") -> Reading:
    sentences = sentences_of(normalise(without_masks(text)))
    if any(len(s) > MAX_SENTENCE_LENGTH for s in sentences) or sum(len(clauses_of(s)) for s in sentences) > MAX_CLAUSES:
        # Reading only a part could miss a "don't", so a person reads it all.
        return Reading(requests=(_request(Intent.OTHER, [(text, Role.ASKED)], 1, message_id, sent_at),))
    clauses = _with_subject(label_clauses(sentences), subject)
    groups = requests_in(clauses)
    message = " ".join(sentences)
    return Reading(
        requests=tuple(
            _request(intent, said_for(intent, groups, clauses), max(c.confidence for c in own), message_id, sent_at)
            for intent, own in groups.items()
        ),
        constraints=tuple(
            CustomerConstraint(id=f"c{message_id}.{limit}", limit=limit, mentions=tuple(mentions[:MAX_REFERENCES]))
            for limit, mentions in limits_in(clauses, groups).items()
        ),
        references=references_in(_as_an_answer(clauses), timezone.localdate(sent_at)),
        choice=_choice(message),
        agrees=_agreement(clauses, message),
        corrects=bool(_CORRECTION.search(message)) and not _ADDITION.search(message),
        adds=bool(_ADDITION.search(message)),
        continues=any(is_an_addition(clause.text) for clause in clauses),
        withdraws=any(clause.label == Aside.WITHDRAWAL and clause.confidence >= SURE for clause in clauses),
        thanks=bool(re.search(r"\b(thanks?|thx|ty|cheers|appreciated?|great|perfect)\b", message)),
    )


def _with_subject(clauses: list[Clause], subject: str) -> list[Clause]:
    """A subject line is context. It makes the request only where the body makes none."""
    heading = [
        replace(clause, sentence=-1) for clause in label_clauses(sentences_of(normalise(without_masks(subject))))
    ]
    if any(clause.is_sure or clause.refuses for clause in clauses):
        heading = [c if c.label in (Intent.DISPUTE, *Aside) else replace(c, label=Aside.BACKGROUND) for c in heading]
    return heading + clauses


def _request(intent: Intent, said: Said, confidence: float, message_id: int, sent_at: datetime) -> CustomerRequest:
    return CustomerRequest(
        id=f"r{message_id}.{intent}",
        intent=intent,
        words=" … ".join(text for text, role in said if role in (Role.ASKED, Role.FAULTY))[:MAX_WORDS_LENGTH],
        confidence=round(confidence, 3),
        asked_at=sent_at,
        references=references_in([] if intent == Intent.OTHER else said, timezone.localdate(sent_at)),
    )


def _as_an_answer(clauses: list[Clause]) -> Said:
    """In an answer to "which one?", whatever is mentioned is what is asked for, pleasantries apart."""
    said = []
    for clause in clauses:
        role = role_of(clause, clauses)
        pleasantry = clause.label == Aside.BACKGROUND and clause.confidence >= 0.8 and role != Role.BOUGHT
        if role and (not pleasantry or re.search(r"\d|\bone\b", clause.text)):
            said.append((clause.text, Role.ASKED if role in (Role.MENTIONED, Role.BOUGHT) else role))
    return said


def _choice(message: str) -> int | Literal["all"] | None:
    words = words_of(message)
    if len(words) > 8:
        return None
    if _ALL.search(message):
        return "all"
    places = [_ORDINALS.index(word) + 1 for word in words if word in _ORDINALS] + [*map(int, _PLACE.findall(message))]
    return places[0] if len(places) == 1 and "not" not in words else None


def _agreement(clauses: list[Clause], message: str) -> bool | None:
    labels = {clause.label for clause in clauses if clause.confidence >= SURE}
    yes = Aside.YES in labels or bool(re.match(r"(yes|yeah|yep|yup)\b", message))
    no = Aside.NO in labels or bool(re.match(r"(no|nope|nah)\b(?! (problem|worries))", message))
    return None if yes == no else yes
