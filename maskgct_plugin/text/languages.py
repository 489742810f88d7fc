"""Text to words and symbols, by the front end that a model was trained with."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Literal

from maskgct_plugin.errors import MaskGCTError, quoted, warn
from maskgct_plugin.text import english, english_words, espeak, other_languages
from maskgct_plugin.text.symbols import TAG, is_phone, is_tag

FrontEnd = Literal["english", "espeak"]
ENGLISH: dict[str, FrontEnd] = {"en": "english"}
MAX_CHARACTERS = 10_000  # over ten minutes of speech; one utterance holds some 450

_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]+)*")
_MISREAD_BY_ESPEAK = ("zh", "cmn", "yue", "ja")  # it cannot tell how their characters are read


def front_end_for(language: str) -> FrontEnd:
    """The front end with which a model should learn `language`."""
    if language in ENGLISH:
        return ENGLISH[language]
    if not _CODE.fullmatch(language) or language.partition("-")[0] in _MISREAD_BY_ESPEAK:
        raise MaskGCTError(
            f"language {quoted(language)} has no front end; give en, or a code from "
            "`espeak-ng --voices` other than Chinese and Japanese"
        )
    espeak.pronounce("", language)
    return "espeak"


def read_aloud(
    text: str, language: str, languages: Mapping[str, FrontEnd] = ENGLISH, role: str = "text"
) -> tuple[str, list[str]]:
    """The words of `text` and their symbols, for no token list in particular."""
    known = f"this model's languages: {', '.join(languages)}"
    if language.lower() not in languages:
        raise MaskGCTError(f"language {quoted(language)} is not supported; {known}")
    if not text.strip():
        raise MaskGCTError(f"the {role} is empty")
    if len(text) > MAX_CHARACTERS:
        raise MaskGCTError(
            f"the {role} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
        )
    is_english = languages[language.lower()] == "english"
    normalize = english_words.normalize if is_english else other_languages.normalize
    pieces = [(p.lower(), "") if is_tag(p) else normalize(p) for p in TAG.split(text)]
    words = " ".join(said for said, _ in pieces if said)
    unread = "".join(rest for _, rest in pieces)

    foreign = "".join(c for c in words if c.isalpha() and "LATIN" not in unicodedata.name(c, ""))
    if is_english and foreign:
        raise MaskGCTError(
            f"the {role} {quoted(text)} has letters that are not English, "
            f"{quoted(foreign)}; {known}"
        )
    if is_english:
        symbols = english.to_symbols(words)
    else:
        symbols = other_languages.to_symbols(words, language.lower())
    if not any(map(is_phone, symbols)):
        raise MaskGCTError(f"the {role} {quoted(text)} has no word to say; {known}")
    if unread:
        warn(f"{quoted(unread)} in the {role} has no reading and is left out")
    return words, symbols
