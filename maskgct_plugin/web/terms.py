"""The package's messages in the page's own terms: its labels, in place of flags and jargon."""

import re
from pathlib import Path

# A user's own words, which stay as they are: a quotation, or what a cue's note repeats.
_QUOTED = r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|\b(?:silent|not spoken): .*"""
_TERMS = {
    r"give (?:the prompt's transcript,|them as) --prompt-text": "type the words in “What it says”",
    r"give --prompt-language": "type its words in “What it says”",
    r"give the words to replace as --from-text": "type the words to replace in “It says”",
    r" or more samples \(--best-of\)": "",
    r", or (?:give its|see) --[a-z-]+": "",
    # Any other advice that names a flag or a command is of no use here.
    r"[;:] [^;:'\"]*(?:(?<![\w-])--[a-z]|`)[^;]*": "",
    r"No such file or directory": "it is no longer on the server; upload it again",
    r"\bprompt text": "transcript",
    r"\bthe prompt\b": "the recording of the voice",
    r"\ba prompt\b": "a voice",
    r"\bthe source\b": "the original",
    r"\bthe background\b": "the music and effects track",
    r"\bthe audio\b": "the recording",
    r"\{word=phones\}": "{word=IPA}",
    r"\bphones\b": "speech sounds",
    r"\bT2S\b": "the model",
}


def in_page_terms(message: str, scratch: Path) -> str:
    """Each line becomes a sentence. A file in `scratch` goes by the name that its user knows."""
    folder = rf"{re.escape(str(scratch))}/\w+/"
    file = rf"{folder}([^/]*?\.\w+(?![\w.]))"

    def reword(line: str) -> str:
        for term, ours in _TERMS.items():
            line = re.sub(f"({file}|{_QUOTED})|{term}", lambda m: m[1] or ours, line)  # noqa: B023
        return sentence(re.sub(folder, "", re.sub(file, r"“\1”", line)))

    return "\n".join(map(reword, message.splitlines()))


def sentence(line: str) -> str:
    return line[:1].upper() + line[1:] + "." * (not line.endswith((".", "?")))
