"""The 14 failure modes of MAST (Cemri et al., arXiv:2503.13657), by which checks are numbered."""

MODES = {
    "1.1": "Disobeys the task",
    "1.2": "Disobeys its role",
    "1.3": "Repeats a step",
    "1.4": "Loses history",
    "1.5": "Does not stop",
    "2.1": "Resets the conversation",
    "2.2": "Does not ask",
    "2.3": "Derails",
    "2.4": "Withholds",
    "2.5": "Ignores input",
    "2.6": "Says one thing, does another",
    "3.1": "Stops early",
    "3.2": "Does not verify",
    "3.3": "Verifies wrongly",
}
LOSE_CONSTRAINTS = ("1.1", "1.4")


def mode_name(mode: str) -> str:
    return f"{mode} {MODES.get(mode, '')}".strip()
