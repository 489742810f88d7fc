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
    r"prompt text": "transcript",
    r"\bthe prompt\b": "the recording of the voice",
    r"\ba prompt\b": "a voice",
    r"\bthe source\b": "the original",
    r"\bthe audio\b": "the recording",
    r"\bphones\b": "speech sounds",
    r"\bT2S\b": "the model",
}


def in_page_terms(message: str, scratch: Path) -> str:
    """Each line becomes a sentence. A file in `scratch` goes by the name that its user knows."""
    file = rf"{re.escape(str(scratch))}/\w+/(?P<name>[^/]*?\.\w+(?![\w.])|)"
    terms = (f"(?P<term{number}>{term})" for number, term in enumerate(_TERMS))
    pattern, replacements = "|".join([file, _QUOTED, *terms]), list(_TERMS.values())

    def replace(match: re.Match[str]) -> str:
        if match.lastgroup == "name":
            return match["name"] and f"“{match['name']}”"
        return replacements[int(match.lastgroup[4:])] if match.lastgroup else match[0]

    return "\n".join(sentence(re.sub(pattern, replace, line)) for line in message.splitlines())


def sentence(line: str) -> str:
    return line[:1].upper() + line[1:] + "." * (not line.endswith((".", "?")))
