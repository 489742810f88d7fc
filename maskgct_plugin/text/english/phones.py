"""English words to the symbols that MaskGCT was trained on."""

from maskgct_plugin.text import espeak
from maskgct_plugin.text.english.heteronyms import respelled
from maskgct_plugin.text.symbols import spell

_MERGES = (("t", "ɹ"), ("d", "ɹ"), ("t", "s"), ("d", "z"), ("ɪ", "ɹ"), ("oː", "ɹ"))
_REPLACEMENTS = {"ɐ": "ɚ", "ᵻ": "ɪ", "əl": "l", "x": "k", "ɬ": "l", "ʔ": "t", "n̩": "n"}


def to_symbols(words: str) -> list[str]:
    return rewritten(as_espeak_has_it(words))


def as_espeak_has_it(words: str) -> list[str]:
    return spell(respelled(words), lambda clause: espeak.pronounce(clause, "en-us"))


def rewritten(symbols: list[str]) -> list[str]:
    for pair in _MERGES:
        symbols = _merge(symbols, pair)
    return [_REPLACEMENTS.get(symbol, symbol) for symbol in symbols]


def _merge(symbols: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for symbol in symbols:
        if merged and (merged[-1], symbol) == pair:
            merged[-1] += symbol
        else:
            merged.append(symbol)
    return merged
