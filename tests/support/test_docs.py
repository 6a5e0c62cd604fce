"""What the manual points at exists."""

import os
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
FOLDERS = (".ci", "agents", "approvals", "benchmarks", "docs", "handoffs", "ledger", "support", "tests", "tuning")
SOURCE_FILE = re.compile(r"[\w./-]+\.(py|md|toml|txt|yml)|[\w.-][\w./-]*/")
MADE_BY_A_RECIPE = ("agents/shipping/", "agents/triage/replies/parcels.py", "newsroom.py")
NOT_OURS = (*MADE_BY_A_RECIPE, "build/", "attachments/")  # The last is a prefix in S3.


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


@cache
def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@cache
def path_endings():
    """Each file and folder by its whole path, and by each shorter one that a page may use beside it."""
    paths = [file.name for file in ROOT.iterdir() if file.is_file()]
    for top in FOLDERS:
        for folder, _, files in os.walk(ROOT / top):
            paths += [f"{Path(folder).relative_to(ROOT).as_posix()}/{name}" for name in ("", *files)]
    return {path.split("/", cut)[-1] for path in paths for cut in range(path.count("/") + 1)}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


def missing_paths(page):
    for name in re.findall(r"`([^`\s]+)`", prose_of(page)):
        is_a_path = SOURCE_FILE.fullmatch(name) or name.startswith(tuple(f"{top}/" for top in FOLDERS))
        if is_a_path and not name.startswith(NOT_OURS) and not {name, f"{name}/"} & path_endings():
            yield name


@pytest.mark.parametrize("page", PAGES)
def test_each_link_anchor_and_path_exists(page):
    assert [*broken_links(ROOT / page), *missing_paths(ROOT / page)] == []


def test_what_does_not_exist_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# The `first` step\n"
        "[a](#the-first-step) [b](page.md#the-second) [c](gone.md) [d](https://example.com/gone.md)\n"
        "`ledger/money.py` `money.py` `ledger/sheets` `ledger/gone.py` `gone.py` `ledger/gone` `gone/`\n"
    )
    assert list(broken_links(page)) == ["page.md#the-second", "gone.md"]
    assert list(missing_paths(page)) == ["ledger/gone.py", "gone.py", "ledger/gone", "gone/"]
