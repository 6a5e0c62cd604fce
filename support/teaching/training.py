"""Training the reader: measure the new lessons against the old, and adopt them unless they do worse."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db import transaction
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from agents.contracts import Intent
from agents.language.words import normalise, words_of
from agents.triage.reader import corpus
from agents.triage.reader.classifier import Classifier
from agents.triage.reader.clauses import Aside
from agents.triage.reader.features import Weights
from agents.triage.reader.loading import untaught_classifier
from agents.triage.reader.teaching import Lesson, Outcome, Studied, fit_layer, outcomes, study
from support.teaching.following import follow_training
from support.teaching.models import Training
from support.tickets.models import NO_REQUEST, Correction

FOLDS = 5
SHIPPED_SAMPLE = 800  # Half hold the layer in place, and half show whether it has moved.
MAX_LOSS_ON_SHIPPED = 0.02
MIN_KAPPA = 0.3
# Teaching that finds a request in these is harmful too.
ASKING_NOTHING = (Aside.BACKGROUND, Aside.THANKS, Aside.SATISFIED)


class TooFewLessons(Exception):
    pass


@dataclass(frozen=True)
class Figures:
    own: list[Outcome]  # For each lesson in order, from a fit that left it out.
    shipped: list[Outcome]


@dataclass(frozen=True)
class Trial:
    lessons: list[Lesson]
    from_file: list[Lesson]
    repeated: int
    unreadable: int
    old: Figures
    new: Figures
    layer: Weights

    @property
    def objection(self) -> str:
        if accuracy(self.new.own) < accuracy(self.old.own):
            return "it is less accurate on your messages"
        if accuracy(self.new.shipped) < accuracy(self.old.shipped) - MAX_LOSS_ON_SHIPPED:
            return f"it loses over {MAX_LOSS_ON_SHIPPED * 100:.0f} points on the shipped examples"
        # Corrections are spared this: they are the few hardest messages, and may all have one intent.
        filed = set(self.from_file)
        on_file = [outcome for lesson, outcome in zip(self.lessons, self.new.own, strict=True) if lesson in filed]
        if on_file and not _beats_chance(on_file):
            return "on the past tickets it does little better than chance. Check their intents, or add more"
        return ""


def accuracy(found: Sequence[Outcome]) -> float:
    return sum(outcome.found == outcome.wanted for outcome in found) / max(len(found), 1)


def try_training(past_tickets: list[Lesson] | None) -> Trial:
    """On all corrections, and on these past tickets or else those of the last training."""
    current, untaught = Training.objects.defer("layer").last(), untaught_classifier()
    known = (
        [(Lesson(text, intent and Intent(intent)), filed) for text, intent, filed in current.lessons] if current else []
    )
    from_file = [lesson for lesson, filed in known if filed] if past_tickets is None else past_tickets
    # One lesson for each wording, or a copy in another fold would flatter the figures. A correction outranks a file.
    offered = [*from_file, *_corrections()]
    wanted = list({_wording(lesson.text): lesson for lesson in offered}.values())
    in_use = [lesson for lesson, _ in known] if follow_training() else []
    to_read = tqdm(dict.fromkeys(wanted + in_use), "Reading", unit=" messages", disable=None)
    studied = {lesson: one for lesson in to_read if (one := study(lesson, untaught))}
    new, old = ([studied[lesson] for lesson in lessons if lesson in studied] for lessons in (wanted, in_use))
    if len(new) < FOLDS:
        raise TooFewLessons(
            f"It takes {FOLDS} different corrections or past tickets to train, and there are {len(new)}."
        )
    shipped = _shipped_sample(untaught)
    with threadpool_limits(1):  # The matrices are small. On a busy machine, BLAS threads only wait for each other.
        (before, _), (after, layer) = (_measure(taught, new, shipped, untaught) for taught in (old, new))
    assert layer is not None
    repeated, unreadable = len(offered) - len(wanted), len(wanted) - len(new)
    return Trial([one.lesson for one in new], from_file, repeated, unreadable, before, after, layer)


@transaction.atomic
def adopt(trial: Trial, now: datetime) -> None:
    archive, embedder, filed = io.BytesIO(), untaught_classifier().embedder, set(trial.from_file)
    np.savez_compressed(archive, allow_pickle=False, **trial.layer)
    lessons = [[*lesson, lesson in filed] for lesson in trial.lessons]
    forget_training()
    Training.objects.create(
        at=now, lessons=lessons, layer=archive.getvalue(), embedder=embedder.identity if embedder else ""
    )


def forget_training() -> None:
    Training.objects.all().delete()


def _measure(
    taught: list[Studied], tested: list[Studied], shipped: list[Studied], untaught: Classifier
) -> tuple[Figures, Weights | None]:
    """The old lessons are fitted again for each fold too, so that neither side is tested on what it has seen."""

    def fitted(lessons: list[Studied]) -> Weights | None:
        return fit_layer(lessons, shipped[::2], untaught.labels) if lessons else None

    own: dict[Studied, Outcome] = {}
    likenesses = {one: {_wording(one.lesson.text), _wording(one.gist)} for one in (*taught, *tested)}
    for fold in tqdm(_folds(tested), "Cross-validating", unit=" folds", disable=None if taught else True):
        held_out = {likeness for one in fold for likeness in likenesses[one]}
        rest = [one for one in taught if likenesses[one].isdisjoint(held_out)]
        own.update(zip(fold, outcomes(fold, fitted(rest), untaught), strict=True))
    layer = fitted(taught)
    return Figures([own[one] for one in tested], outcomes(shipped[1::2], layer, untaught)), layer


def _folds(lessons: list[Studied]) -> list[list[Studied]]:
    """Each has its share of each intent. Messages that ask in the same words stay together, whatever surrounds them."""
    alike: dict[str, list[Studied]] = {}
    for one in sorted(lessons, key=lambda one: (one.lesson.intent or "", one.gist)):
        alike.setdefault(_wording(one.gist), []).append(one)
    groups = list(alike.values())
    return [[one for group in groups[fold::FOLDS] for one in group] for fold in range(min(FOLDS, len(groups)))]


def _beats_chance(found: list[Outcome]) -> bool:
    """By Cohen's kappa, which is about 0 for shuffled intents, and for one intent given to everything."""
    answers = Counter(outcome.found for outcome in found)
    chance = sum(answers[outcome.wanted] for outcome in found) / len(found) ** 2
    return accuracy(found) - chance > MIN_KAPPA * (1 - chance)


def _corrections() -> list[Lesson]:
    rows = Correction.objects.order_by("at", "id").values_list("message__body", "intent")
    return [Lesson(text, None if intent == NO_REQUEST else Intent(intent)) for text, intent in rows]


def _shipped_sample(untaught: Classifier) -> list[Studied]:
    intents = {intent.value: intent for intent in Intent} | dict.fromkeys(ASKING_NOTHING)
    lessons = [Lesson(text, intents[label]) for text, label in corpus.lone_examples() if label in intents]
    return [one for lesson in lessons[:: len(lessons) // SHIPPED_SAMPLE] if (one := study(lesson, untaught))]


def _wording(text: str) -> str:
    """Without case, punctuation and the value of numbers, as the layer sees it."""
    return " ".join(words_of(re.sub(r"\d+", "0", normalise(text))))
