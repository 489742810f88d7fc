"""Cues as the utterances to be synthesised. All that cannot be spoken is refused here, at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.errors import FaultsError, UnsayableError, collected_warnings, quoted
from maskgct_plugin.formats.subtitles import Cue
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.tasks.dubbing.result import CueResult, collect_notes
from maskgct_plugin.tasks.dubbing.sentences import group_sentences, join_cues
from maskgct_plugin.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Utterance:
    """One cue, or several that are spoken as one."""

    results: Sequence[CueResult]
    cue: Cue  # all of them, joined
    parsed: ParsedText


def read_script(
    path: Path, results: Sequence[CueResult], language: str, tokenizer: Tokenizer, speed: float
) -> list[Utterance]:
    """Each result gets its notes on what is not spoken. `path` is for the errors."""
    parsed, faults = {}, list[str]()
    for result in sorted(results, key=lambda result: result.cue.line):
        _note_omissions(result)
        if result.cue.text:
            text, causes = _parse(result, language, tokenizer)
            faults += [f"{path}, line {result.cue.line}: {cause}" for cause in causes]
            if text:
                parsed[result.cue] = result, text
    if faults:
        raise FaultsError(faults)
    _note_labels(results)

    utterances = []
    for cues in group_sentences([result.cue for result in results if result.cue.text], speed):
        (first, text), rest = parsed[cues[0]], [parsed[cue][0] for cue in cues[1:]]
        whole = join_cues(cues)
        if rest:
            with collected_warnings():  # each cue has noted its own
                text = ParsedText.read(whole.text, language, tokenizer)
            first.notes.append(f"is spoken through to cue {cues[-1].number}")
        for result in rest:
            result.notes.append(f"is spoken with cue {whole.number}")
        utterances.append(Utterance([first, *rest], whole, text))
    return utterances


def _parse(
    result: CueResult, language: str, tokenizer: Tokenizer
) -> tuple[ParsedText | None, list[str]]:
    """The cue's text, or else its faults, each with the way to mend it."""
    cue = result.cue
    try:
        with collect_notes([result]):
            parsed = ParsedText.read(cue.text, language, tokenizer)
    except (UnsayableError, FaultsError) as error:
        mend = "what stands in [square brackets] is left unspoken"
        return None, [f"{cause}; {mend}" for cause in str(error).splitlines()]
    if (pauses := parsed.pause_seconds) and pauses >= (seconds := max(cue.end - cue.start, 0)):
        return None, [
            f"a pause of {pauses:g} s leaves no time for the words in a cue of {seconds:g} s; "
            "shorten the pause, or end the cue later"
        ]
    return parsed, []


def _note_omissions(result: CueResult) -> None:
    cue, notes = result.cue, result.notes
    if cue.text:
        notes += [f"not spoken: {cue.left_out}"] * bool(cue.left_out)
        notes += ["it does not end after it starts"] * (cue.end <= cue.start)
    else:
        notes.append(f"silent: {cue.left_out or 'it is empty'}")


def _note_labels(results: Sequence[CueResult]) -> None:
    """At its first cue, each word that was taken for a speaker's label by its look alone."""
    firsts = {r.cue.speaker: r for r in reversed(results) if r.cue.is_label_guessed}
    for label, result in firsts.items():
        result.notes.append(f"not spoken, here and later: the speaker's label {quoted(label)}")
