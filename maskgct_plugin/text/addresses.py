"""Web and mail addresses, as they are read out."""

import re

from maskgct_plugin.text.rules import table

_SPELT = "io|ai|uk|de|fr|ch|cn|jp|ca|au|eu|tv"
_ADDRESS = re.compile(
    r"(?<![\w.@+-])(?:"
    r"(?:(?i:https?://)|(?=(?i:www)\.))(?P<web>[^\s<>\"]*[\w/])"
    r"|(?P<mail>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    rf"|(?P<site>(?:[\w-]+\.)+(?:com|org|net|edu|gov|dev|app|info|co|{_SPELT})\b(?:/[^\s<>\"]*\w)?)"
    r")"
)
_SIGNS = {
    "en": table(".=dot, /=slash, -=dash, _=underscore, :=colon, ?=question mark, #=hash, ~=tilde"),
    "de": table(
        """.=Punkt, /=Schrägstrich, -=Bindestrich, _=Unterstrich, :=Doppelpunkt, ?=Fragezeichen,
        #=Raute, ~=Tilde"""
    ),
    "fr": table(
        """.=point, /=slash, -=tiret, _=tiret bas, :=deux points, ?=point d'interrogation, #=dièse,
        ~=tilde"""
    ),
}


def spell_addresses(text: str, language: str) -> str:
    """The scheme is not spoken."""

    def spell(match: re.Match[str]) -> str:
        parts = filter(None, re.split(r"([\W_])", match[match.lastgroup or 0].rstrip("/")))
        return " ".join(
            p.upper() if re.fullmatch(f"(?i)www|{_SPELT}", p) else _SIGNS[language].get(p, p)
            for p in parts
        )

    return _ADDRESS.sub(spell, text)
