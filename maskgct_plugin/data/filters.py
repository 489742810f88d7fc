"""Which utterances of a corpus that ASR has transcribed are worth training on."""

import re
import unicodedata
from dataclasses import dataclass

FILTERS_FILE = "filters.json"

# The first word of each letter's Unicode name. Latin letters may stand in any language.
_OWN_SCRIPTS = {
    "zh": {"CJK", "IDEOGRAPHIC"},
    "ja": {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"},
    "ko": {"HANGUL", "CJK"},
    **{language: {"LATIN"} for language in ("en", "de", "fr")},
}
_LOOP = re.compile(r"(\D{1,60}?)\1{4}")  # as when an ASR model is stuck


@dataclass(frozen=True)
class Filters:
    min_dnsmos: float = 0
    checks_text: bool = False

    def fault(self, text: str, language: str, dnsmos: object) -> str:
        """Why an utterance is left out, in words that are the same for all of that kind."""
        if self.min_dnsmos and not (isinstance(dnsmos, int | float) and dnsmos >= self.min_dnsmos):
            return f"it has no DNSMOS of {self.min_dnsmos:g} or more"
        if not self.checks_text:
            return ""
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
        scripts = {unicodedata.name(c, "").partition(" ")[0] for c in plain if c.isalpha()}
        own, scripts = _OWN_SCRIPTS.get(language), scripts - {"MODIFIER"}
        if own and scripts and (scripts - own - {"LATIN"} or not scripts & own):
            return "its text is in the wrong script"
        return "its text says something five times in a row" if _LOOP.search(plain) else ""
