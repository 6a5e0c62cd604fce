"""A trial's figures, for a terminal."""

from collections import Counter
from collections.abc import Iterator

from support.teaching.training import FOLDS, Figures, Trial, accuracy
from support.tickets.models import NO_REQUEST

ROWS = (
    "Accuracy on your messages",
    "Share acted on without asking",
    "Accuracy of those",
    "Accuracy on shipped examples",
)


def report(trial: Trial) -> Iterator[str]:
    counts = Counter(lesson.intent or NO_REQUEST for lesson in trial.lessons)
    by_intent = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    yield f"{len(trial.lessons):,} different messages: {by_intent}."
    if trial.repeated:
        yield f"Left out: {trial.repeated:,} that a later one repeats."
    if trial.unreadable:
        yield f"Left out: {trial.unreadable:,} with no words, or too long to read."
    yield f"\n{f'Cross-validated in {FOLDS} folds':<32}{'In use':>8}{'New':>8}"
    for name, old, new in zip(ROWS, _column(trial.old), _column(trial.new), strict=True):
        yield f"{name:<32}{old:>8}{new:>8}"
    yield ""


def _column(figures: Figures) -> list[str]:
    confident = [outcome for outcome in figures.own if outcome.is_confident]
    precision = f"{accuracy(confident):.1%}" if confident else "–"
    coverage = len(confident) / len(figures.own)
    return [f"{accuracy(figures.own):.1%}", f"{coverage:.1%}", precision, f"{accuracy(figures.shipped):.1%}"]
