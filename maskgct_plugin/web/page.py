"""The studio page: the voice, and beside it a tab for each task."""

import html
from collections.abc import Callable
from enum import StrEnum

import gradio as gr

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.web.actions import Actions, Casting, Outcome, Under
from maskgct_plugin.web.fields import (
    ACCEPT_VIDEO,
    ClipField,
    Form,
    Values,
    components_of,
    language_choice,
    open_if_used,
    recording,
    remember,
    shown_for,
)
from maskgct_plugin.web.jobs import IGNORE_DOUBLE_CLICKS, Job
from maskgct_plugin.web.library import Library
from maskgct_plugin.web.worker import MAX_WAITING, Worker

CONSENT = "Use a voice only with its owner's consent. What you make here is tagged as synthetic."
_STYLE = """<style>
.html-container { padding: 0 !important; }
.block.unseen, .form:not(:has(> :not(.unseen))), .block.message:not(:has(p)) { display: none; }
.file .wrap { min-height: 0; font-size: var(--text-md); }
.file .wrap .icon-wrap { display: none; }
.file .audio-container:has(input[type=file]) { height: 150px; }
#voices > .wrap:last-child { max-height: 13em; overflow-y: auto; overflow-wrap: anywhere; }
@media (max-width: 640px) { .gradio-container .app { padding: 12px !important; } }
</style>"""


def build_page(worker: Worker, actions: Actions, model: str) -> gr.Blocks:
    with gr.Blocks(title="MaskGCT studio", analytics_enabled=False) as page:
        gr.HTML(
            f"{_STYLE}<h1>MaskGCT studio</h1><p>Model {html.escape(model)}. {CONSENT}</p>",
            js_on_load=ACCEPT_VIDEO + IGNORE_DOUBLE_CLICKS,
        )
        _Studio(page, worker, actions)
    return page.queue(max_size=MAX_WAITING, api_open=False)


class _Studio:
    def __init__(self, page: gr.Blocks, worker: Worker, actions: Actions) -> None:
        self._page, self._worker, self._actions = page, worker, actions
        self._languages = list(worker.tts.checkpoint.config.vocabulary.languages)
        tabs = {
            "Speak": self._speak,
            "Dub": self._dub,
            "Edit": self._edit,
            "Convert": self._convert,
        }
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                self._voice = Library(actions, self._languages, self._new_job)
            components = components_of({"name": self._voice.name})
            with gr.Column(scale=3, min_width=300), gr.Tabs():
                for title, build in tabs.items():
                    with gr.Tab(title):
                        components += components_of(build())
        restored = remember(page, list(dict.fromkeys(components)))
        self._voice.refresh_after(restored)
        open_if_used(restored, *self._more)

    def _speak(self) -> Form:
        form: Form = {"voice": self._voice}
        form["text"] = gr.Textbox("", label="Text", lines=5, max_lines=14)
        form |= {"language": self._language("Language"), "speed": _speed()}
        with gr.Accordion("More", open=False) as accordion:
            more: Form = {"seed": _seed()}
            more["duration"] = gr.Number(0, label="Duration", info="In seconds; 0 to estimate it")
            more["manner"] = ClipField(
                "A recording of the manner", "What the manner's recording says", self._languages
            )
        self._more = accordion, components_of(more)
        return self._run("Speak the text", self._actions.speak, form | more)

    def _dub(self) -> Form:
        form: Form = {"voice": self._voice}
        with gr.Row():
            form["subtitles"] = _file("Subtitles: SRT, VTT or ASS")
            form["source"] = _file("The original, if any: video or audio")
        form["under"] = under = _choice("Under the speech", Under)
        with shown_for(under, Under.TRACK):
            form["background"] = _file("The music and effects track")
        form["voices"] = voices = _choice("Who speaks", Casting)
        with shown_for(voices, Casting.ORIGINAL, Casting.BOTH):
            form["source_subtitles"] = _file("The original's subtitles")
            form["source_language"] = self._language("The original's language")
        form["language"] = self._language("The subtitles' language")
        with gr.Row():
            form |= {"speed": _speed(), "seed": _seed()}
        return self._run("Dub the subtitles", self._actions.dub, form)

    def _edit(self) -> Form:
        gr.HTML("<p>Change words in an English recording. It keeps its own voice.</p>")
        clip = ClipField("The recording to edit", "It says", [DEFAULT_LANGUAGE])
        new = gr.Textbox("", label="It should say", lines=2)
        self._new_job("Transcribe it into both boxes", is_main=False).connect(
            self._actions.transcribe, {"clip": clip}, [new], lambda o: {new: o.text} if o else {}
        )
        form: Form = {"clip": clip, "new": new, "seed": _seed()}
        return self._run("Edit the recording", self._actions.edit, form)

    def _convert(self) -> Form:
        gr.HTML("<p>Give a recording the chosen voice. Its words and timing stay.</p>")
        form: Form = {"voice": self._voice, "audio": recording("The recording to convert")}
        form["seed"] = _seed()
        return self._run("Convert the recording", self._actions.convert, form)

    def _language(self, label: str) -> gr.Dropdown:
        return language_choice(label, self._languages, self._languages[0])

    def _new_job(self, title: str, is_main: bool = True) -> Job:
        job = Job(self._worker, self._actions.scratch, title, is_main)
        self._page.unload(job.cancel)
        return job

    def _run(self, title: str, action: Callable[..., Outcome], form: Form) -> Form:
        """The end of a tab: its button, its message and its results."""
        job = self._new_job(title)
        audio = gr.Audio(label="Result", interactive=False, buttons=["download"], visible=False)
        files = gr.File(label="Downloads", file_count="multiple", interactive=False, visible=False)

        def show(outcome: Outcome | None) -> Values:
            values = {audio: outcome and outcome.audio, files: outcome and outcome.downloads}
            return {c: gr.update(value=v or None, visible=bool(v)) for c, v in values.items()}

        job.connect(action, form, [audio, files], show)
        return form


def _file(label: str) -> gr.File:
    return gr.File(label=label, height=130, min_width=280, elem_classes="file")


def _choice(label: str, choices: type[StrEnum]) -> gr.Radio:
    values = [choice.value for choice in choices]
    return gr.Radio(values, value=values[0], label=label, elem_id=choices.__name__)


def _speed() -> gr.Slider:
    return gr.Slider(0.5, 2, 1, step=0.05, label="Speed", min_width=220)


def _seed() -> gr.Textbox:
    return gr.Textbox("", label="Seed", placeholder="Random", max_lines=1)
