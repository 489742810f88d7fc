"""What the page says about a job, as HTML in which a user's text stays text."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Literal

import gradio as gr

from maskgct_plugin.audio.units import clock
from maskgct_plugin.tasks.dubbing.result import CueResult

_STYLE = """
p, li { overflow-wrap: anywhere; }
span + span { margin-top: 6px; }
p, li { margin: 0 0 6px; padding: 8px 12px; border-left: 4px solid #9ca3af; background: #9ca3af18; }
p.done { border-color: #16a34a; background: #16a34a18; }
p.warning, .warning li { border-color: #d97706; background: #d9770618; }
p.error { border-color: #dc2626; background: #dc262618; max-height: 20em; overflow-y: auto; }
ul { list-style: none; margin: 6px 0; padding: 0; max-height: 30em; overflow-y: auto; }
span, small, b { display: block; }
b { font-weight: 600; font-size: var(--text-sm); }
summary { cursor: pointer; font-weight: 600; }
"""


def message_box() -> gr.HTML:
    return gr.HTML(
        css_template=_STYLE, apply_default_css=False, js_on_load=None, elem_classes="message"
    )


def message(text: str, kind: Literal["plain", "done", "warning", "error"]) -> str:
    role = "alert" if kind == "error" else "status"
    lines = "\n".join(f"<span>{escape(line)}</span>" for line in text.splitlines())
    return f'<p class="{kind}" role="{role}">{lines}</p>'


def cue_report(results: Sequence[CueResult], reword: Callable[[str], str]) -> str:
    """The cues that need attention come first, and the rest are folded away."""

    def item(result: CueResult) -> str:
        cue = result.cue
        facts = [f"Cue {cue.number}", clock(cue.start), cue.speaker]
        facts += [f"{result.seconds:.1f} s of speech in {cue.end - cue.start:.1f} s"] * bool(
            cue.text
        )
        notes = escape(" ".join(map(reword, result.notes)))
        heading = escape(" · ".join(filter(None, facts)))
        return f"<li><small>{heading}</small>{escape(cue.text)}<b>{notes}</b></li>"

    def section(title: str, needs_attention: bool) -> str:
        items = [item(result) for result in results if result.needs_attention == needs_attention]
        state = 'open class="warning"' if needs_attention else ""
        summary = f"<summary>{title}: {len(items)}</summary>"
        return f"<details {state}>{summary}<ul>{''.join(items)}</ul></details>" if items else ""

    return section("Cues that need attention", True) + section("Cues that are fine", False)
