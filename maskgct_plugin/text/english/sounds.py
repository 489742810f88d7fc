"""What dialogue spells by ear: interjections, stammers and drawn-out vowels."""

import re

from maskgct_plugin.text.rules import Rule

# espeak-ng spells out a word that has no vowel, so these get their phones.
_INTERJECTIONS = {
    "s+h{2,}|ssh+": "ʃ ʃ",
    "m{2,} h+m+|mhm+": "m h ʌ m",
    "m{2,}": "ʌ m m",
    "h+m+p[hf]+": "h ʌ m f",
    "pf+t": "p f t",
    "br{2,}": "b ɜː",
    "gr{2,}": "ɡ ɜː",
    "z{3,}": "z z",
}
_INTERJECTION = re.compile(
    rf"(?<![\w'])(?![A-Z]{{2}}|ssh\b|mm\b)(?i:({')|('.join(_INTERJECTIONS)}))(?![\w'])"
)
_STAMMERED = {"c": "kuh", "g": "guh", "q": "kuh", "y": "yuh"}


def _stammer(match: re.Match[str]) -> str:
    start = match[1].lower()
    if start[0] in "aeiou" or (len(match[0]) == 2 * len(start) and match[0].isupper()):
        return match[0]
    sound = "suh" if re.match("c[eiy]", match[2].lower()) else _STAMMERED.get(start, f"{start}uh")
    return f"{sound} " * (match[0].count("-") - match[2].count("-")) + match[2]


def _shortened(match: re.Match[str]) -> str:
    letter, is_last = match[2], not match[3]
    keeps_two = letter in "eols" and not (is_last and letter in "os" and match[1].lower() != "t")
    return match[1] + letter * (1 + keeps_two) + match[3]


SOUND_RULES: tuple[Rule, ...] = (
    (r"(?i)(?<![\w-])([a-z]{1,2})(?:-\1)*-(?!reg|red|re[a-z]|co[a-z])(\1[a-z']+)", _stammer),
    (r"(?i)\bA{3,}(?=r?g?h)", "A"),
    (r"\b(?![A-Z]{2})([A-Za-z]+?)([aeiouyls])\2{2,}([a-z]*)", _shortened),
)


def give_phones(words: str) -> str:
    """The last step, since it writes markup."""
    phones = ["", *_INTERJECTIONS.values()]
    return _INTERJECTION.sub(lambda m: f"{{{m[0]}={phones[m.lastindex or 0]}}}", words)
