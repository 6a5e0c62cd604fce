"""The text of an HTML mail, with its quotes marked as they are in plain text."""

import re
from collections.abc import Mapping

from lxml import etree

from support.mail.mime import Unreadable

MAX_DEPTH = 1000
BLOCKS = {"article", "blockquote", "center", "dd", "div", "dt", "footer", "header", "hr", "li", "p", "pre", "section"}
BLOCKS |= {"address", "table", "tr", *(f"h{level}" for level in range(1, 7))}
UNSEEN = {"del", "head", "s", "script", "strike", "style", "template", "title"}
# What the sender could not see, or struck out, is not what they said.
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
ATTRIBUTION = re.compile(r"\d:\d\d.*[:：]$")


def text_of(html: str) -> str:
    if not html.strip():
        return ""
    parser = etree.HTMLParser(target=_Lines(), encoding="utf-8", no_network=True)
    return str(etree.fromstring(html.encode(), parser))


class _Lines:
    """Takes the parser's events, so no tree is built."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.words: list[str] = []
        self.within = [{"unseen": False, "quoted": False, "pre": False}]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in BLOCKS or tag == "br":
            self._end_line(even_if_empty=tag == "br")
        if len(self.within) > MAX_DEPTH:
            raise Unreadable(f"its HTML is nested over {MAX_DEPTH:,} deep")
        outer = self.within[-1]
        # Editors also use a bare blockquote to indent the sender's own words.
        is_cited = attributes.get("type") == "cite" or "quot" in attributes.get("class", "")
        is_introduced = bool(self.lines) and bool(ATTRIBUTION.search(self.lines[-1][-300:]))
        self.within.append(
            {
                "unseen": outer["unseen"] or tag in UNSEEN or bool(HIDDEN.search(attributes.get("style", ""))),
                "quoted": outer["quoted"] or (tag == "blockquote" and (is_cited or is_introduced)),
                "pre": outer["pre"] or tag == "pre",
            }
        )
        self.data({"li": "- ", "td": " ", "th": " "}.get(tag, ""))

    def end(self, tag: str) -> None:
        if tag in BLOCKS:
            self._end_line()
        if len(self.within) > 1:
            self.within.pop()

    def data(self, text: str) -> None:
        if self.within[-1]["unseen"]:
            return
        *whole, rest = text.split("\n") if self.within[-1]["pre"] else [text]
        for line in whole:
            self.words.append(line)
            self._end_line(even_if_empty=True)
        self.words.append(rest)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self.lines)

    def _end_line(self, *, even_if_empty: bool = False) -> None:
        line, self.words = " ".join("".join(self.words).split()), []
        if line or even_if_empty:
            self.lines.append(f"> {line}".rstrip() if self.within[-1]["quoted"] else line)
