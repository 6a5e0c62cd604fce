"""Tune the default embedding model, put the result into the package, and print how it does on held-out examples."""

import os
import sys

import django
import numpy as np


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "support.settings")
    django.setup()
    from agents.language.embedding import load_embedder
    from agents.triage.reader.clauses import LABELS
    from agents.triage.reader.loading import ship_tuned
    from agents.triage.reader.tuned import Tuned
    from tuning.learning import Learner
    from tuning.samples import UNTAGGED, learnt_and_held_out

    embedder, labels = load_embedder() or sys.exit("There is no embedding model to tune."), sorted(LABELS)
    learnt, held_out = learnt_and_held_out()
    learner = Learner(embedder, labels)
    learner.learn(learnt)
    ship_tuned(weights := learner.weights(held_out), embedder)

    tuned, clauses, messages = Tuned(embedder, weights), [], []
    for sample in held_out:
        heard = tuned.hear(tuple(" ".join(words) for words in sample.words))
        clauses += [labels[at] == label for at, label in zip(heard.logits.argmax(1), sample.labels, strict=True)]
        if UNTAGGED not in sample.tags and any(sample.tags):
            messages.append(heard.tags.argmax(1).tolist() == sample.tags)
    print(f"Right: {np.mean(clauses):.1%} of {len(clauses)} clauses.")
    print(f"Right in every word: {np.mean(messages):.1%} of {len(messages)} messages that name things.")


main()
