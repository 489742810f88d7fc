"""The published model's Chinese data: its lexicon, and its network for polyphones."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pypinyin

from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, first_line, warn
from maskgct_plugin.text.files import read_lines, read_text

_CONTEXT = 255  # characters on each side; the network is a BERT of 512 positions
_MARK = re.compile("[,.?!;:…]")
# Common polyphones that pypinyin misreads where they are a word of their own.
_BY_NEIGHBOURS = {
    "(?<=[^,.?!;:是在要并也都])为(?=[零一二两三四五六七八九十百负每,:]|$)": "wei2",
    "(?<=[很太最更较不多真么全身总条个])长(?![大高出得])": "chang2",
    "长(?=[按时期约达度椅凳裙袍发廊街为一二两三四五六七八九十])": "chang2",
    "(?<=[然心慢快静轻悄默紧缓深力真细奋兴动速句步遍停])地(?=[^,.?!;:上下里的])": "de5",
    "(?<![在天大土各此两异该当本外内场基])地(?=[说笑看问走跑想喊叫道回答望站坐盯把])": "de5",
    "(?<=[^,.?!;:我你他她们就还也都总])得(?=[很太真不像更最好多十非])": "de5",
    "(?<=[我你他她们就还总可])得(?![到了出知以过])": "dei3",
    "数(?=[了着]|一数|不清)|(?<=数[了一])数": "shu3",
    "(?<=[船桨])划|划(?=[船桨破过])": "hua2",
}


class Lexicon:
    def __init__(self, files: Callable[[str], Path]) -> None:
        self._files = files
        lines = read_lines(files("chinese_lexicon.txt"), 64)
        self._entries = dict(line.split("\t", 1) for line in lines if "\t" in line)
        self.polyphones = frozenset(read_text(files("polychar.txt")).split())

    def get(self, word: str) -> list[str] | None:
        syllables = self._entries.get(word, "").split()
        return syllables if len(syllables) == len(word) else None

    def in_context(self, text: str, at: int) -> str:
        """The reading of a polyphone, or of a character that the lexicon lacks. It may be empty."""
        start = max(0, at - _CONTEXT)
        text, at = text[start : at + _CONTEXT], at - start
        if text[at] in self.polyphones:
            if callable(network := self._network):
                chosen = re.fullmatch(r"(.)\{(\w+)\}", network(text, at))
                if chosen and chosen[1] == text[at]:
                    return chosen[2]
            else:
                fault = f"pypinyin stands in for the network that reads polyphones: {network}"
                warn(fault, IncompleteWarning)
                for context, reading in _BY_NEIGHBOURS.items():
                    if re.compile(context).match(text, at):
                        return reading
        # pypinyin looks no further than a word, and is slow, so it gets one clause.
        before, after = _MARK.split(text[:at])[-1], _MARK.split(text[at:], 1)[0]
        return _by_pypinyin(before + after)[len(before)]

    @functools.cached_property
    def _network(self) -> Callable[[str, int], str] | str:
        """Or why it is not available."""
        import onnxruntime

        try:
            model = self._files("poly_bert_model.onnx")
            readings = json.loads(read_text(self._files("polydict.json")))
            tokens = read_text(self._files("vocab.txt")).split("\n")
            session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common class
            return str(error) if isinstance(error, MaskGCTError) else first_line(error)
        ids = {token.rstrip("\r"): index for index, token in enumerate(tokens)}

        @functools.lru_cache(1)
        def labels(text: str) -> list[int]:
            row = [ids.get(token, ids["[UNK]"]) for token in ("[CLS]", *text)]
            (scores,) = session.run(["outputs"], {"input_ids": np.array([row], np.int32)})
            return scores[0].argmax(1).tolist()

        return lambda text, at: readings.get(str(labels(text)[at] + 1), "")


@functools.lru_cache(2)
def open_lexicon(files: Callable[[str], Path]) -> Lexicon:
    return Lexicon(files)


@functools.lru_cache(1)
def _by_pypinyin(text: str) -> list[str]:
    def unknown(characters: str) -> Any:
        return [""] * len(characters)

    return pypinyin.lazy_pinyin(text, pypinyin.Style.TONE3, unknown, neutral_tone_with_five=True)
