import argparse
import os
import shutil
from collections import Counter
from pathlib import Path

from benchmarks.cases import load_cases
from benchmarks.small_model.conversion import converted
from benchmarks.small_model.server import llama_server
from benchmarks.throwaway import throwaway_desk


def main() -> None:
    parser = argparse.ArgumentParser(prog="make small-model ARGS=")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="a SmolLM2 at huggingface.co")
    parser.add_argument("--cascade", type=int, default=200, metavar="N", help="cases to play with the cascade")
    parser.add_argument("--always", type=int, default=20, metavar="N", help="cases to play with the model on every hop")
    args = parser.parse_args()
    if not (shutil.which("llama-server") and shutil.which("llama-quantize")):
        parser.exit(1, "This needs llama-server and llama-quantize on the PATH. conda-forge's llama.cpp has both.\n")

    # A CPU is slow, and an open breaker would only make the later cases wait.
    os.environ.update(SEAMDESK_MAX_SECONDS="900", SEAMDESK_BREAKER_FAILURES="100000", SEAMDESK_BREAKER_SECONDS="0.001")
    os.environ.update(SEAMDESK_OPENAI_KEY="", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    with llama_server(converted(args.model, Path("build/models"))) as url, throwaway_desk():
        setting = f"openai:{args.model},url={url},timeout=180,attempts=1,max_output=256,list_lengths=on"
        compare(setting, ("triage", "billing"), args.cascade, 1000, cascade=True)
        compare(setting, ("triage", "billing", "refunds"), args.always, 3000, cascade=False)


def compare(setting: str, agents: tuple[str, ...], count: int, first_number: int, *, cascade: bool) -> None:
    """Play the first cases locally and then with the model, each time on accounts of their own."""
    from django.test import override_settings
    from pydantic import TypeAdapter

    from agents.llm.choices import ModelSetting
    from benchmarks.playing import Grade, grade, play_all
    from benchmarks.small_model.errors import Result, consultations

    cases, twins = load_cases(first_number)[:count], load_cases(first_number + 1000)[:count]
    with override_settings(AGENT_MODELS={}):
        before = list(map(grade, twins, play_all(twins)))
    choice: object = TypeAdapter(ModelSetting).validate_python(setting)
    with override_settings(AGENT_MODELS=dict.fromkeys(agents, choice), CASCADE=cascade):
        tickets = play_all(cases)
        results = Counter(found for pair in zip(cases, tickets, strict=True) for found in consultations(*pair))
    after = list(map(grade, cases, tickets))

    print(f"\n{len(cases)} cases, {'with the cascade' if cascade else 'with the model on every hop'}")
    for name, grades in (("Locally", before), ("With the model", after)):
        print(f"  {name}: {', '.join(f'{grades.count(kind)} {kind}' for kind in Grade)}")
    for agent in agents:
        print(f"  The model, for {agent}: {', '.join(f'{results[agent, result]} {result}' for result in Result)}")
    harmful = (Grade.DROPPED, Grade.PROPOSED)
    escaped = [
        f"{c.id} ({now})" for c, was, now in zip(cases, before, after, strict=True) if now in harmful and now != was
    ]
    print(f"  Past the seams: {', '.join(escaped) or 'none'}", flush=True)


main()
