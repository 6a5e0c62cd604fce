"""The local reader's CPU time, and its worker's memory, on the evaluation suite."""

import os
import resource
import statistics
import sys
import time
from datetime import UTC, datetime

from tqdm import tqdm

from benchmarks.throwaway import throwaway_desk

SHORT_TICKET_WORDS = 40


def main() -> None:
    os.environ.update({f"SEAMDESK_{agent}_MODEL": "local" for agent in ("TRIAGE", "BILLING", "REFUNDS")})
    with throwaway_desk():
        from agents.triage.reader.local import read
        from support.evaluation.case_files import SUITE, read_cases
        from support.evaluation.playing import play

        cases, milliseconds = read_cases([SUITE], now := datetime.now(UTC)), []
        # Before they are played, and each once, so that no text's result is already cached.
        for text in {case.turns[0].text for case in cases if len(case.turns[0].text.split()) <= SHORT_TICKET_WORDS}:
            started = time.thread_time()
            read(text, message_id=0, sent_at=now)
            milliseconds.append((time.thread_time() - started) * 1000)
        for case in tqdm(cases, unit=" cases", disable=None):
            play(case, now)

    median, slow = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    print(f"CPU to read a ticket of up to {SHORT_TICKET_WORDS} words: median {median:.1f} ms, p95 {slow:.1f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory of the process, with its worker: {peak:.0f} MB")


if __name__ == "__main__":
    main()
