"""Text to words and symbols, by the front end that a model was trained with."""

import functools
import importlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

from maskgct_plugin.errors import (
    IncompleteWarning,
    MaskGCTError,
    NoWordsError,
    UnsayableError,
    quoted,
    warn,
)
from maskgct_plugin.text import espeak, french, german, korean, markup, other_languages
from maskgct_plugin.text.english import phones as english_phones
from maskgct_plugin.text.english import words as english_words
from maskgct_plugin.text.formatting import unformatted
from maskgct_plugin.text.lexicon import Lexicon
from maskgct_plugin.text.symbols import HAN, MARKS, SCRIPTS, is_phone, is_tag

FrontEnd = Literal["english", "chinese", "japanese", "korean", "french", "german", "espeak"]
Files = Callable[[str], Path]  # finds a data file of the Chinese front end by its name

ENGLISH: dict[str, FrontEnd] = {"en": "english"}
PUBLISHED: dict[str, FrontEnd] = ENGLISH | {
    "zh": "chinese",
    "ja": "japanese",
    "ko": "korean",
    "fr": "french",
    "de": "german",
}
MAX_CHARACTERS = 10_000  # read in one go; a longer text is split first

_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]+)*")
_MISREAD_BY_ESPEAK = ("zh", "cmn", "yue", "ja")  # it cannot tell how their characters are read
_PINYIN = re.compile(f"[{HAN}\\s]+")


@dataclass(frozen=True)
class _Reader:
    normalize: Callable[[str], tuple[str, str]]  # to words, and characters with no reading
    to_symbols: Callable[[str], list[str]]
    scripts: tuple[str, ...] = ("",)  # how the Unicode names of its letters may begin


def front_end_for(language: str) -> FrontEnd:
    """The front end with which a model should learn `language`."""
    if language in PUBLISHED:
        return PUBLISHED[language]
    if not _CODE.fullmatch(language) or language.partition("-")[0] in _MISREAD_BY_ESPEAK:
        raise MaskGCTError(
            f"language {quoted(language)} has no front end; give {', '.join(PUBLISHED)}, "
            "or a code from `espeak-ng --voices`"
        )
    espeak.pronounce("", language)
    return "espeak"


def known_language(language: str, languages: Mapping[str, FrontEnd]) -> str:
    """The model's code for it, so that `EN` and `zh_CN` serve too."""
    code = language.strip().lower().replace("_", "-")
    if code not in languages and (code := code.partition("-")[0]) not in languages:
        raise MaskGCTError(f"language {quoted(language)} is not supported; {_listed(languages)}")
    return code


def read_aloud(
    text: str,
    language: str,
    languages: Mapping[str, FrontEnd] = ENGLISH,
    role: str = "text",
    files: Files = Path,
    lexicon: Lexicon | None = None,
) -> tuple[str, list[str]]:
    """The words of `text` and their symbols, for no token list in particular."""
    language = known_language(language, languages)
    if not text.strip():
        raise NoWordsError(f"the {role} is empty")
    if len(text) > MAX_CHARACTERS:
        raise MaskGCTError(
            f"the {role} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
        )
    written = lexicon.apply(unformatted(text)) if lexicon else unformatted(text)
    reader = _reader(language, languages, written, files)
    said, unread = list[str](), ""
    for index, piece in enumerate(markup.pieces(written)):
        if index % 2 == 0:
            piece, rest = reader.normalize(piece)
            _check_script(
                markup.plain(piece), reader, f"the {role} {quoted(text)}", language, languages
            )
            unread += rest
        elif markup.pause_seconds(piece) is not None:
            piece = "," if said and said[-1][-1] not in MARKS else ""
        said += [piece.lower() if is_tag(piece) else piece] * bool(piece)
    words = re.sub(r" (?=[,.?!;:…](?!\d))", "", " ".join(said))

    given = functools.partial(given_symbols, languages[language])
    symbols = markup.compose(words, reader.to_symbols, given)
    if not any(map(is_phone, symbols)):
        raise NoWordsError(f"the {role} {quoted(text)} has no word to say; {_listed(languages)}")
    if unread:
        lost = quoted("".join(dict.fromkeys(unread)))
        warn(f"{lost} in the {role} has no reading and is left out", IncompleteWarning)
    return words, symbols


def _reader(language: str, languages: Mapping[str, FrontEnd], text: str, files: Files) -> _Reader:
    front_end = languages[language]
    has_han = "chinese" in languages.values() and re.search(SCRIPTS["zh"], text)
    if front_end == "chinese" or (front_end == "english" and has_han):
        mixed = _optional("chinese.mixed", "zh")
        normalize = functools.partial(mixed.normalize, in_chinese=front_end == "chinese")
        to_symbols = functools.partial(mixed.to_symbols, files=files)
        return _Reader(normalize, to_symbols, ("LATIN", "CJK"))
    if front_end == "english":
        return _Reader(english_words.normalize, english_phones.to_symbols, ("LATIN",))
    if front_end == "japanese":
        japanese = _optional("japanese", "ja")
        scripts = "LATIN", "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC"
        return _Reader(japanese.normalize, japanese.to_symbols, scripts)
    by_espeak = functools.partial(other_languages.to_symbols, language=language)
    if front_end == "korean":
        return _Reader(korean.normalize, by_espeak, ("LATIN", "HANGUL"))
    if front_end == "espeak":
        return _Reader(other_languages.normalize, by_espeak)
    return _Reader((french if front_end == "french" else german).normalize, by_espeak, ("LATIN",))


def _optional(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(f"{__package__}.{module}")
    except ModuleNotFoundError as error:
        raise MaskGCTError(
            f"the language {extra} needs the package {error.name}: pip install '.[{extra}]'"
        ) from error


def _check_script(
    words: str, reader: _Reader, what: str, language: str, languages: Mapping[str, FrontEnd]
) -> None:
    foreign = "".join(
        c for c in words if c.isalpha() and not unicodedata.name(c, "").startswith(reader.scripts)
    )
    if not foreign:
        return
    other = next((code for code, script in SCRIPTS.items() if re.search(script, foreign)), "")
    advice = f"{_listed(languages)}; respell the word, or write {{word=phones}}"
    if other in languages:
        advice = f"for {PUBLISHED[other].title()}, give the language {other}"
    elif other:
        advice = f"this model was not trained on {PUBLISHED[other].title()}; {advice}"
    name = languages[language].title()
    raise UnsayableError(f"{what} has letters that are not {name}, {quoted(foreign)}; {advice}")


def given_symbols(front_end: FrontEnd, word: str, reading: str) -> list[str]:
    """Of `{word=reading}`: pinyin for Chinese, kana for Japanese, else phones."""
    if not reading.strip():
        raise UnsayableError(f"no phones are given for {quoted(word)}")
    if front_end in ("english", "chinese") and _PINYIN.fullmatch(word):
        return _optional("chinese.syllables", "zh").given_symbols(reading)
    if front_end == "japanese" and re.search(SCRIPTS["ja"], reading):
        return _optional("japanese", "ja").to_symbols(reading)
    phones = re.sub(r"[/ˈˌ.']", "", reading).replace(":", "ː")
    return (phones if front_end == "japanese" else phones.replace("g", "ɡ")).split()


def _listed(languages: Mapping[str, FrontEnd]) -> str:
    return f"this model's languages: {', '.join(languages)}"
