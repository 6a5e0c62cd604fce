"""Looking terms up by their hashes."""

import numpy as np

from agents.triage.reader.vocabulary import Vocabulary


def test_each_known_term_gives_its_row_and_no_other_gives_one():
    terms = [f"té {number}" for number in range(500)]
    vocabulary = Vocabulary(np.frombuffer("\n".join(terms).encode(), np.uint8), first_row=7)
    assert vocabulary.rows([*terms, terms[3]]).tolist() == [*range(7, 507), 10]
    assert vocabulary.rows(f"other {number}" for number in range(5000)).tolist() == []
    assert vocabulary.rows([]).tolist() == []
