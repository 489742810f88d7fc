"""The studio page: the voice, and beside it a tab for each task."""

import html
from collections.abc import Callable

import gradio as gr

from maskgct_plugin.web.actions import Actions, Outcome
from maskgct_plugin.web.fields import (
    ACCEPT_VIDEO,
    ClipField,
    Form,
    Values,
    components_of,
    recording,
    remember,
)
from maskgct_plugin.web.jobs import IGNORE_DOUBLE_CLICKS, Job
from maskgct_plugin.web.library import Library
from maskgct_plugin.web.worker import MAX_WAITING, Worker

CONSENT = "Use a voice only with its owner's consent. What you make here is tagged as synthetic."
_STYLE = """<style>
.html-container { padding: 0 !important; }
.block.message:not(:has(p)) { display: none; }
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
            components = [self._voice.name]
            with gr.Column(scale=3, min_width=300), gr.Tabs():
                for title, build in tabs.items():
                    with gr.Tab(title, render_children=True):
                        components += components_of(build())
        self._voice.refresh_after(remember(page, list(dict.fromkeys(components))))

    def _speak(self) -> Form:
        text = gr.Textbox("", label="Text", lines=5, max_lines=14)
        speed = gr.Slider(0.5, 2, 1, step=0.05, label="Speed")
        with gr.Accordion("More", open=False):
            form = {"voice": self._voice, "text": text, "speed": speed} | self._language_and_seed()
            form["duration"] = gr.Number(0, label="Duration", info="In seconds; 0 to estimate it")
            form["manner"] = ClipField(
                "A recording of the manner", "What the manner's recording says", self._languages
            )
        return self._run("Speak the text", self._actions.speak, form)

    def _dub(self) -> Form:
        form = {"voice": self._voice, "subtitles": gr.File(label="Subtitles: SRT, WebVTT or ASS")}
        return self._run("Dub the subtitles", self._actions.dub, form | self._language_and_seed())

    def _edit(self) -> Form:
        gr.HTML("<p>Change words in an English recording. It keeps its own voice.</p>")
        clip = ClipField("The recording to edit", "It says")
        new = gr.Textbox("", label="It should say", lines=2)
        self._new_job("Transcribe it into both boxes", is_main=False).connect(
            self._actions.transcribe, {"clip": clip}, [new], lambda o: {new: o.text} if o else {}
        )
        form = {"clip": clip, "new": new, "seed": _seed()}
        return self._run("Edit the recording", self._actions.edit, form)

    def _convert(self) -> Form:
        gr.HTML("<p>Give a recording the chosen voice. Its words and timing stay.</p>")
        form = {
            "voice": self._voice,
            "audio": recording("The recording to convert"),
            "seed": _seed(),
        }
        return self._run("Convert the recording", self._actions.convert, form)

    def _language_and_seed(self) -> Form:
        with gr.Row():
            return {"language": self._language("Language"), "seed": _seed()}

    def _language(self, label: str) -> gr.Dropdown:
        return gr.Dropdown(self._languages, value=self._languages[0], label=label)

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


def _seed() -> gr.Textbox:
    return gr.Textbox("", label="Seed", placeholder="Random", max_lines=1)
