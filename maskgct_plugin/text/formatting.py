"""What a reader sees and does not say, in any language: Markdown and footnote marks."""

import functools
import re
from typing import Any

from maskgct_plugin.text.signs import without_margins

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_CLOSED = r"""[.,;:!?"”’»)]"""
_FOOTNOTE = re.compile(
    r"\[\^\w{1,20}\]:?"
    rf"|(?:(?<=[^\W\d_]{{3}})|(?<={_CLOSED})|(?<=\b\d{{4}}))(?:\[\d{{1,3}}\])+(?!\()"
    # After a unit, a variable or a number other than a year, a raised digit is a power.
    rf"|(?:(?<=[^\W\d_]{{4}})|(?<={_CLOSED[:-2]}])|(?<=\b1\d{{3}})|(?<=\b20\d\d))[{_RAISED}]+(?!\w)"
    r"|(?<=[a-z]{4}[.?!])\d{1,3}(?= [A-Z]|$)"
    r"|(?<=[^\s：:，,、；;])[①-⑳]"
)
_TIMES = re.compile(r"(?<=[\d)])\*\*?(?=[\d(])")


def unformatted(text: str) -> str:
    text = _FOOTNOTE.sub("", without_margins(text))
    if not re.search(r"[*_`]|\]\(|&#?\w+;|~~", text):
        return text
    escaped = _TIMES.sub(lambda stars: r"\*" * len(stars[0]), text.replace("\\", "\\\\"))
    (line,) = _markdown().parseInline(escaped)
    return "".join("\n" if part.type.endswith("break") else part.content for part in line.children)


@functools.cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    # What stands in angle brackets is a style's tag, or a sign.
    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough").disable("autolink")
