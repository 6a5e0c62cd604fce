"""The local reader: how many of the conversations it gets right, its CPU time, and its worker's memory."""

import os
import resource
import statistics
import sys
import time
from collections import Counter
from datetime import UTC, datetime

from benchmarks.cases import load_cases
from benchmarks.throwaway import throwaway_desk

SHORT_TICKET_WORDS = 40


def main() -> None:
    os.environ.update({f"SEAMDESK_{agent}_MODEL": "local" for agent in ("TRIAGE", "BILLING", "REFUNDS")})
    with throwaway_desk():
        from agents.triage.reader.local import read
        from benchmarks.playing import Grade, grade, play_all

        cases, milliseconds = load_cases(), []
        # Before they are played, and each once, so that no text's embedding is already cached.
        for text in {case.texts[0] for case in cases if len(case.texts[0].split()) <= SHORT_TICKET_WORDS}:
            started = time.thread_time()
            read(text, message_id=0, sent_at=datetime.now(UTC))
            milliseconds.append((time.thread_time() - started) * 1000)
        grades = [grade(case, ticket) for case, ticket in zip(cases, play_all(cases), strict=True)]

    for case, given in zip(cases, grades, strict=True):
        if given != Grade.RIGHT:
            print(f"{case.id}: {given}")
    print(f"\n{len(cases)} conversations: {', '.join(f'{Counter(grades)[kind]} {kind}' for kind in Grade)}")
    median, slow = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    print(f"CPU to read a ticket of up to {SHORT_TICKET_WORDS} words: median {median:.1f} ms, p95 {slow:.1f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory of the process, with its worker: {peak:.0f} MB")


if __name__ == "__main__":
    main()
