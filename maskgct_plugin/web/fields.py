"""The page's inputs, and what the browser does for them with no trip to the server."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.web.actions import Clip

Values = Mapping[Any, Any]  # by component

# Gradio refuses a recording that the browser takes for a video, as it does every `.webm`.
ACCEPT_VIDEO = """
const type = Object.getOwnPropertyDescriptor(Blob.prototype, "type").get;
Object.defineProperty(File.prototype, "type", {
    get() { return type.call(this).replace(/^video/, "audio"); },
});
addEventListener("click", ({target}) => {
    if (target.accept?.endsWith("audio/*")) target.accept += ",video/*";
}, true);
"""
_FORGET_TRANSCRIPT = """(audio, owner, text, language) => {
    const path = audio?.path ?? "";
    return owner && owner !== path ? [path, "", ""] : [path, text, language];
}"""
_FILL_TRANSCRIPT = """(heard, audio, text, language) => {
    const [path, typed, ...found] = JSON.parse(heard || "[]");
    return path === audio?.path && typed === text ? found : [text, language];
}"""
_STORE = "(value) => { sessionStorage.setItem(%s, JSON.stringify(value)); }"
_RESTORE = """(...values) => Promise.all(%s.map(async (key, index) => {
    const value = JSON.parse(sessionStorage.getItem(key));
    const isGone = value?.url && !(await fetch(value.url, {method: "HEAD"})).ok;
    return isGone ? null : value ?? values[index];
}))"""


def recording(label: str) -> gr.Audio:
    return gr.Audio(sources=["upload", "microphone"], type="filepath", label=label, buttons=[])


class ClipField:
    """A recording and its transcript, which goes when the recording does.

    What ASR heard is filled in only if neither has changed since the job began.
    """

    def __init__(
        self, label: str, text_label: str = "What it says", languages: Sequence[str] = ()
    ) -> None:
        self.audio = recording(label)
        self.text = gr.Textbox("", label=text_label, lines=2, placeholder="Filled in if left empty")
        self.language = gr.Dropdown(
            [("Automatic", ""), *(languages or [DEFAULT_LANGUAGE])],
            value="",
            label="Its language",
            visible=len(languages) > 1 or "hidden",
        )
        self.heard, owner = gr.Textbox("", visible="hidden"), gr.Textbox("", visible="hidden")
        about = [self.text, self.language]
        self.components: list[Component] = [owner, self.audio, *about]
        self.audio.change(None, [self.audio, owner, *about], [owner, *about], js=_FORGET_TRANSCRIPT)
        self.heard.change(None, [self.heard, self.audio, *about], about, js=_FILL_TRANSCRIPT)

    def read(self, values: Values) -> Clip | str:
        return Clip(values[self.audio], values[self.text] or "", values[self.language] or "")

    def show(self, clip: Clip | str) -> Values:
        if isinstance(clip, Clip) and clip.heard:
            return {self.heard: json.dumps([clip.file, clip.text, *clip.heard])}
        return {self.heard: ""}


Form = Mapping[str, Component | ClipField]  # by the names of an action's arguments


def components_of(form: Form) -> list[Component]:
    groups = (f.components if isinstance(f, ClipField) else [f] for f in form.values())
    return [component for group in groups for component in group]


def read_form(form: Form, values: Values) -> dict[str, Any]:
    return {
        name: field.read(values) if isinstance(field, ClipField) else values[field]
        for name, field in form.items()
    }


def remember(page: gr.Blocks, components: Sequence[Component]) -> gr.events.Dependency:
    """Their values outlast a reload, in this browser tab alone. Returns the event that restores."""
    keys = [f"{index} {component.label}" for index, component in enumerate(components)]
    for key, component in zip(keys, components, strict=True):
        component.change(None, component, js=_STORE % json.dumps(key))  # type: ignore[attr-defined]
    return page.load(None, components, components, js=_RESTORE % json.dumps(keys))
