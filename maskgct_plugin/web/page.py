"""The studio page."""

import functools
import html
import re
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import Any

import gradio as gr

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.web.actions import RECORDED, Actions
from maskgct_plugin.web.worker import MAX_WAITING, Worker

CONSENT = "Use a voice only with its owner's consent. What you make here is tagged as synthetic."
_POLL_SECONDS = 0.3
_COLUMNS: list[str | int] = [
    "6%",
    "13%",
    "9%",
    "11%",
    "8%",
    "10%",
    "23%",
    "20%",
]  # of a dub's report


def build_page(worker: Worker, actions: Actions, model: str) -> gr.Blocks:
    languages = list(worker.tts.checkpoint.config.vocabulary.languages)
    pickers: list[gr.Dropdown] = []

    def recording(label: str) -> gr.Audio:
        return gr.Audio(sources=["upload", "microphone"], type="filepath", label=label, buttons=[])

    def voice(with_text: bool = True) -> list[Any]:
        pickers.append(gr.Dropdown([RECORDED], value=RECORDED, label="Voice"))
        parts: list[Any] = [pickers[-1], recording("A recording of the voice")]
        if with_text:
            parts.append(
                gr.Textbox(label="What it says", placeholder="Left empty, it is recognised")
            )
        return parts

    def language(label: str = "Language") -> gr.Dropdown:
        return gr.Dropdown(languages, value=languages[0], label=label)

    def seed() -> gr.Textbox:
        return gr.Textbox(label="Seed", placeholder="Drawn")

    def run(
        title: str, action: Callable[..., Any], inputs: Sequence[Any], has_table: bool = False
    ) -> None:
        button = gr.Button(title, variant="primary")
        outputs: list[Any] = [gr.Audio(label="Result", interactive=False, buttons=["download"])]
        outputs += (
            [gr.Dataframe(label="Cues", interactive=False, wrap=True, column_widths=_COLUMNS)]
            if has_table
            else []
        )
        outputs.append(gr.Textbox(label="Remarks", interactive=False))
        handler = _in_worker(worker, action, str(actions.scratch))
        button.click(
            handler, inputs, outputs, show_progress_on=outputs[0], api_visibility="private"
        )

    with gr.Blocks(title="MaskGCT studio", analytics_enabled=False) as page:
        gr.HTML(f"<h1>MaskGCT studio</h1><p>Model {html.escape(model)}. {CONSENT}</p>")
        with gr.Tab("Speak"), gr.Row():
            with gr.Column():
                inputs = voice()
                with gr.Accordion("More", open=False):
                    style = recording("A recording of the manner")
                    duration = gr.Number(
                        0, label="Duration in seconds; 0 to estimate it", minimum=0
                    )
                    more = [style, duration, language(), seed()]
            with gr.Column():
                run(
                    "Speak the text",
                    actions.synthesize,
                    [*inputs, gr.Textbox(label="Text", lines=5), *more],
                )
        with gr.Tab("Dub"):
            with gr.Row():
                with gr.Column():
                    inputs = voice()
                with gr.Column():
                    inputs.append(gr.File(label="Subtitles: SRT, WebVTT or ASS"))
                    with gr.Accordion("Take the voices from the original", open=False):
                        inputs += [
                            gr.File(label="Its audio or video"),
                            gr.File(label="Its subtitles"),
                        ]
                        inputs.append(language("Its language"))
                    with gr.Row():
                        inputs += [language(), seed()]
            run("Dub the subtitles", actions.dub, inputs, has_table=True)
        with gr.Tab("Edit"), gr.Row():
            with gr.Column():
                inputs = [recording("The recording to edit, in English")]
                inputs += [
                    gr.Textbox(label=label, lines=3) for label in ("It says", "It should say")
                ]
                inputs.append(seed())
            with gr.Column():
                run("Edit the recording", actions.edit, inputs)
        with gr.Tab("Convert"), gr.Row():
            with gr.Column():
                inputs = voice(with_text=False)
            with gr.Column():
                inputs += [recording("The recording to convert"), seed()]
                run("Convert the recording", actions.convert, inputs)

        def list_voices() -> list[Any]:
            return [gr.update(choices=[RECORDED, *actions.voices.names()]) for _ in pickers]

        page.load(list_voices, None, pickers, show_progress="hidden", api_visibility="private")
    return page.queue(max_size=MAX_WAITING)


def _in_worker(worker: Worker, action: Callable[..., Any], scratch: str) -> Callable[..., Any]:
    """The last input is the seed as typed, and the last output gets the warnings."""

    def handle(progress: gr.Progress = gr.Progress(), *inputs: Any) -> tuple[Any, ...]:  # noqa: B008
        *given, typed = inputs
        latest: list[tuple[str, int, int]] = [("Working", 0, 1)]

        def note(*state: Any) -> None:
            latest[0] = state

        try:
            if not re.fullmatch("[0-9]{0,20}", typed := (typed or "").strip()):
                raise MaskGCTError("the seed must be a whole number")
            job = worker.submit(
                functools.partial(action, note, *given, int(typed) if typed else None)
            )
            while not wait([job], _POLL_SECONDS).done:
                progress(latest[0][1:], latest[0][0] if job.running() else "Waiting")
            (*outputs, remark), warnings = job.result()
        except MaskGCTError as error:
            message = re.sub(rf"{re.escape(scratch)}/\w+/", "", str(error))
            raise gr.Error(html.escape(message), print_exception=False) from error
        return *outputs, "\n".join([remark, *(f"Warning: {warning}" for warning in warnings)])

    return handle
