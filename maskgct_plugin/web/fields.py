"""The page's inputs, and what the browser does for them with no trip to the server."""

import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from maskgct_plugin.web.actions import Clip

Values = Mapping[Any, Any]  # by component

UNSEEN = "unseen"  # the class of what works in the browser, and is not to be seen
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
_RESTORE = """() => Promise.all(%s.map(async (key) => {
    const value = JSON.parse(sessionStorage.getItem(key));
    const isGone = value?.url && !(await fetch(value.url, {method: "HEAD"})).ok;
    return value === null || isGone ? {__type__: "update"} : value;
}))"""
_numbers = itertools.count()


def recording(label: str) -> gr.Audio:
    return gr.Audio(
        sources=["upload", "microphone"],
        type="filepath",
        label=label,
        buttons=[],
        elem_classes="file",
    )


def language_choice(label: str, languages: Sequence[str], first: str) -> gr.Dropdown:
    """It is hidden if there is nothing to choose. An empty value leaves the choice to the model."""
    choices = [(code or "Automatic", code) for code in dict.fromkeys([first, *languages])]
    return gr.Dropdown(
        choices, value=first, label=label, elem_classes=[UNSEEN] * (len(languages) == 1)
    )


def shown_for(choice: gr.Radio, *values: str, is_inverted: bool = False) -> gr.Column:
    """A column that is on screen only while `choice` has one of the values, or else has none.

    It takes CSS, since Gradio would show a column's hidden parts with it.
    """
    name, inputs = f"shown-{next(_numbers)}", ", ".join(f"[value={json.dumps(v)}]" for v in values)
    is_chosen = f":has(#{choice.elem_id} :checked:is({inputs}))"
    hiding = is_chosen if is_inverted else f":not({is_chosen})"
    with gr.Column(elem_id=name) as column:
        gr.HTML(f"<style>body{hiding} #{name} {{ display: none; }}</style>", elem_classes=UNSEEN)
    return column


class ClipField:
    """A recording and its transcript, which goes when the recording does.

    What ASR heard is filled in only if neither has changed since the job began.
    """

    def __init__(self, label: str, text_label: str, languages: Sequence[str]) -> None:
        self.audio = recording(label)
        self.text = gr.Textbox("", label=text_label, lines=2, placeholder="Filled in if left empty")
        self.language = language_choice("Its language", languages, "")
        self.heard, owner = (gr.Textbox("", elem_classes=UNSEEN) for _ in range(2))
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


Form = dict[str, Component | ClipField]  # by the names of an action's arguments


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
    return page.load(None, None, components, js=_RESTORE % json.dumps(keys))


def open_if_used(
    restored: gr.events.Dependency, accordion: gr.Accordion, components: Sequence[Component]
) -> None:
    """So that nothing which came back with a reload is used unseen."""
    update = '(...values) => ({__type__: "update", open: values.some(Boolean)})'
    restored.then(None, components, accordion, js=update)
