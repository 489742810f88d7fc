"""Written English to the words that a reader would say."""

import re
import unicodedata

from maskgct_plugin.text.english_numbers import spell_numbers

_FOLDED = str.maketrans(
    {"、": ",", "。": ".", "‘": "'", "’": "'", "ʼ": "'", "⋯": "…", "⁄": "/", "‐": "-", "−": "-"}
)
_ABBREVIATIONS = {
    "mr": "mister",
    "mrs": "misess",
    "ms": "miz",
    "dr": "doctor",
    "drs": "doctors",
    "prof": "professor",
    "st": "saint",
    "mt": "mount",
    "ft": "fort",
    "maj": "major",
    "gen": "general",
    "rev": "reverend",
    "lt": "lieutenant",
    "hon": "honorable",
    "sgt": "sergeant",
    "capt": "captain",
    "col": "colonel",
}
# These end a name or a phrase, so their dot may also end the sentence.
_CLOSING_ABBREVIATIONS = {
    "St": "street",
    "Dr": "drive",
    "Co": "company",
    "Jr": "junior",
    "Esq": "esquire",
    "Ltd": "limited",
    "etc": "et cetera",
}
_PHRASES = {"e.g": "for example", "i.e": "that is", "btw": "by the way", "vs": "versus"}
_SIGNS = {
    "&": "and",
    "+": "plus",
    "=": "equals",
    "@": "at",
    "%": "percent",
    "×": "times",
    "÷": "divided by",
    "°": "degrees",
    "$": "dollars",
    "£": "pounds",
    "€": "euros",
    "¥": "yen",
}
_OPENERS = r"(?:I|He|She|It|We|You|They|The|This|That|There|Then|But|And|A|In)\b(?!\.)"  # not names
_INNER_DOT = r"(?:\.(?!\s*$| [A-Z]|\.))?"  # a dot that does not end a sentence
_SPACERS = frozenset('"/\\*_`')
_SPACER_CATEGORIES = ("Pd", "Ps", "Pe", "Pi", "Pf")  # dashes, brackets and quotes


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", text)  # invisible, as editors leave them
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_FOLDED).split())
    text = re.sub(r"\.{3,}|···|・・・", "…", text)
    text = _expand_abbreviations(text)
    if text.isupper() and len(re.findall("[A-Z]+", text)) > 1:
        text = text.lower()  # or espeak would spell out IT and US
    text = re.sub(r"(?<=\w)\.(?=(?:com|org|net|edu|gov|io)\b)|(?<=\bwww)\.", " dot ", text)
    text = re.sub(r"#(?=\d)", "number ", text)
    text = spell_numbers(text)
    text = re.sub(r" [-–] |—|--+", ", ", text)
    text = _drop_loose_apostrophes(text)

    readings = {character: _reading(character) for character in text}
    text = "".join(" " if readings[c] is None else str(readings[c]) for c in text)
    text = re.sub(r" (?=[,.?!;:…])", "", " ".join(text.split()))
    return text, "".join(c for c, reading in readings.items() if reading is None)


def _reading(character: str) -> str | None:
    if character.isalpha() or character in " ,.?!;:'…":
        return character
    if character in _SIGNS:
        return f" {_SIGNS[character]} "
    if character in _SPACERS or unicodedata.category(character) in _SPACER_CATEGORIES:
        return " "
    return None


def _expand_abbreviations(text: str) -> str:
    """A title is one only before a name: "Dr Green", but not "Elm Dr" or "rev up"."""
    text = re.sub(
        rf"\b((?i:{'|'.join(map(re.escape, _PHRASES))}))\b(?:\.(?= ?\S))?",
        lambda m: _PHRASES.get(m[1].lower(), m[1]),
        text,
    )
    text = re.sub(
        rf"\b({'|'.join(map(str.title, _ABBREVIATIONS))})\b\.? (?=[A-Z])(?!{_OPENERS})"
        r"|\b(mrs?|Mrs?|MRS?|dr|DR)\b(?:\.(?= ?\S))?",
        lambda m: _in_case_of(text, _ABBREVIATIONS[(m[1] or m[2]).lower()]) + " " * bool(m[1]),
        text,
    )
    text = re.sub(
        rf"\b({'|'.join(_CLOSING_ABBREVIATIONS)})\b(?![-']){_INNER_DOT}",
        lambda m: _CLOSING_ABBREVIATIONS[m[1]],
        text,
    )
    return re.sub(rf"\b([A-Z](?:\.[A-Z])+)\b{_INNER_DOT}", lambda m: m[1].replace(".", ""), text)


def _in_case_of(text: str, word: str) -> str:
    return word.upper() if text.isupper() else word


def _drop_loose_apostrophes(text: str) -> str:
    """Keep those inside words and those that pair up as quotes; not that of "the dogs' bowls"."""
    loose, opening = set(), None
    for match in re.finditer(r"(?<!\w)'|'(?!\w)", text):
        at = match.start()
        loose.add(at)
        if text[at + 1 : at + 2].isalpha():
            opening = at
        elif opening is not None:
            loose -= {opening, at}
            opening = None
    return "".join(character for at, character in enumerate(text) if at not in loose)
