"""A table of text, as Markdown or HTML, and text for LaTeX. A cell is always text, never markup."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    # Braced, so that none of these is read as an argument of the line break before it.
    **{mark: "{" + mark + "}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}


class Bold(str):
    """A cell that stands out."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return "| " + " | ".join(map(as_markdown, cells)) + " |\n"

        rule = "|" + "---|" * len(self.header) + "\n"
        body = line(self.header) + rule + "".join(map(line, self.rows))
        caption = f"\n{as_markdown(self.caption)}\n" if self.caption else ""
        return f"## {as_markdown(self.title)}\n\n{body}{caption}"

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{_as_html(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, body = line(self.header, "th"), "".join(line(row, "td") for row in self.rows)
        return (
            f"<h4>{_as_html(self.title)}</h4><table><thead>{head}</thead><tbody>{body}</tbody>"
            f"</table><p>{_as_html(self.caption)}</p>"
        )


def as_markdown(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", " ".join(text.split()))
    return f"**{plain}**" if isinstance(text, Bold) else plain


def as_latex(text: str) -> str:
    plain = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
    return rf"\textbf{{{plain}}}" if isinstance(text, Bold) else plain


def _as_html(text: str) -> str:
    plain = html.escape(text).replace("$", "<span>$</span>")  # a notebook sets $…$ as maths
    return f"<b>{plain}</b>" if isinstance(text, Bold) else plain
