"""The local reader, from a message to a `Reading`. It needs no key and no network."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from django.utils import timezone

from agents.contracts import (
    MAX_REFERENCES,
    MAX_WORDS_LENGTH,
    CustomerConstraint,
    CustomerRequest,
    Intent,
    Limit,
    Mention,
    Role,
    Thing,
)
from agents.language.masks import without_masks
from agents.language.words import normalise
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.clauses import Aside, Clause
from agents.triage.reader.follow_ups import as_a_follow_up
from agents.triage.reader.grouping import Groups, requests_in
from agents.triage.reader.labelling import cut_into_clauses, label_clauses
from agents.triage.reader.limits import limits_in, spares_a_plan
from agents.triage.reader.loading import load_classifier
from agents.triage.reader.loose_ends import (
    is_asked_for_and_kept,
    may_keep_what_is_faulty,
    may_put_first_what_stays,
    may_spare_something,
    needs_confirming,
)
from agents.triage.reader.references import references_in
from agents.triage.reader.roles import said_for
from agents.triage.reader.sentences import sentences_of
from agents.triage.reader.things import is_a_refund_certain, is_wanted, things_marked
from agents.triage.reading import Reading
from handoffs.digests import digest, version_of
from handoffs.metering import Model

MAX_CLAUSES = 150
MAX_SENTENCE_LENGTH = 1500


def local_model() -> Model:
    """Its version follows its grammar, its examples, its embedding model and what it has been taught."""
    classifier = load_classifier()
    version = digest([_own_version(), classifier.version])[:12]
    return Model("seamdesk", "local" if classifier.embedder else "local-lexical", version, metered=False)


def read(text: str, *, message_id: int, sent_at: datetime, subject: str = "") -> Reading:
    return reading_of(clauses_in(text, subject), message_id=message_id, sent_at=sent_at)


def clauses_in(text: str, subject: str = "") -> list[Clause]:
    classifier = load_classifier()
    if (body := cut(text, classifier)) is None:
        return [Clause(text[:MAX_WORDS_LENGTH], 0, Intent.OTHER, 1)]
    return _with_subject(label_clauses(body, classifier), label_clauses(cut(subject, classifier) or [], classifier))


def cut(text: str, classifier: Classifier) -> list[list[str]] | None:
    """The clauses of each sentence. None if it is too long: reading only a part could miss a "don't"."""
    sentences = sentences_of(normalise(without_masks(text)))
    if len(sentences) > MAX_CLAUSES or any(len(sentence) > MAX_SENTENCE_LENGTH for sentence in sentences):
        return None
    clauses = cut_into_clauses(sentences, classifier)
    return clauses if sum(map(len, clauses)) <= MAX_CLAUSES else None


def reading_of(clauses: list[Clause], *, message_id: int, sent_at: datetime) -> Reading:
    """Whoever labelled the clauses, this is what they add up to."""
    things = things_marked(clauses)
    groups = requests_in(clauses, refund_stands=is_a_refund_certain(things))
    limits = limits_in(clauses, groups)
    kept = limits.pop(Limit.KEEP_ITEMS, [])
    requests = [_request(intent, groups, clauses, kept, message_id, sent_at) for intent in groups]
    # Grammar misses a double negative, for one. Where the model contests what it keeps, the customer settles it.
    if uncontested := [
        mention for mention in kept if not (Intent.REFUND_REQUEST in groups and is_wanted(mention, things))
    ]:
        limits[Limit.KEEP_ITEMS] = uncontested
    follow_up = as_a_follow_up(clauses, timezone.localdate(sent_at))
    return follow_up.but(
        references=follow_up.references.but(things=things),
        spares_a_plan=any(map(spares_a_plan, clauses)),
        requests=tuple(_with_things(request, things, is_contested=uncontested != kept) for request in requests),
        constraints=tuple(
            CustomerConstraint(id=f"c{message_id}.{limit}", limit=limit, mentions=tuple(mentions[:MAX_REFERENCES]))
            for limit, mentions in limits.items()
        ),
    )


@cache
def _own_version() -> str:
    return version_of(Path(__file__).parent)


def _with_subject(body: list[Clause], heading: list[Clause]) -> list[Clause]:
    """A subject line is context. It makes the request only where the body makes none."""
    if any(clause.is_sure or clause.refuses or clause.label == Aside.WITHDRAWAL for clause in body):
        heading = [c if c.label == Intent.DISPUTE else Clause(c.text, 0, Aside.BACKGROUND, 0) for c in heading]
    return [replace(clause, sentence=-1) for clause in heading] + body


def _with_things(request: CustomerRequest, things: tuple[Thing, ...], *, is_contested: bool) -> CustomerRequest:
    if request.intent != Intent.REFUND_REQUEST:
        return request
    return request.but(references=request.references.but(things=things, contested=is_contested))


def _request(
    intent: Intent, groups: Groups, clauses: list[Clause], kept: list[Mention], message_id: int, sent_at: datetime
) -> CustomerRequest:
    own, said = groups[intent], said_for(intent, groups, clauses)
    references = references_in([] if intent == Intent.OTHER else said, timezone.localdate(sent_at))
    if intent == Intent.REFUND_REQUEST:
        references = references.but(
            stops_order={clause.label for clause in own if clause.is_sure} == {Aside.ORDER_CANCELLATION},
            unconfirmed=needs_confirming(own, clauses),
            tangled=references.tangled
            or is_asked_for_and_kept(references.mentions, kept)
            or may_put_first_what_stays(clauses)
            or may_keep_what_is_faulty(own, clauses, kept),
            may_spare=references.may_spare or may_spare_something(own, clauses, kept),
        )
    words = " … ".join(text for text, role in said if role in (Role.ASKED, Role.FAULTY)) or own[0].text
    return CustomerRequest(
        id=f"r{message_id}.{intent}",
        intent=intent,
        words=words[:MAX_WORDS_LENGTH],
        confidence=round(max(clause.confidence for clause in own), 3),
        asked_at=sent_at,
        references=references,
    )
