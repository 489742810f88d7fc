"""A test set: a SeedTTS list, the LibriSpeech-PC list, a table or an ESPnet data directory."""

import dataclasses
import functools
import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.formats.any_list import Kind, list_in, read_any_list
from maskgct_plugin.formats.kaldi import read_table
from maskgct_plugin.formats.lists import Item
from maskgct_plugin.text.symbols import SCRIPTS

# LibriSpeech and DiDiSpeech begin a recording's name with its speaker's number.
_NUMBERED = re.compile(r"(\d+)(-\d+){1,2}")


@dataclass(frozen=True)
class TestSet:
    __test__ = False  # to pytest

    name: str
    kind: Kind
    language: str
    items: Sequence[Item]  # each with its speaker
    metrics: Sequence[str] = ()  # that are measured by default on this set

    @classmethod
    def read(cls, path: Path, corpus: Path | None = None, language: str | None = None) -> "TestSet":
        """`corpus` is where LibriSpeech is, for a list that holds its ids alone."""
        path = list_in(path)
        kind, items = read_any_list(path, corpus, language)
        return cls.of("/".join(path.resolve().parts[-2:]), kind, items, language, path)

    @classmethod
    def of(
        cls, name: str, kind: Kind, items: Sequence[Item], language: str | None, path: object
    ) -> "TestSet":
        """`path` names the items' source in errors."""
        if not items:
            raise MaskGCTError(f"{path} has no items")
        if bare := [item.id for item in items if not item.text]:
            raise MaskGCTError(f"{path}: the item {bare[0]} has no text")
        items = [
            dataclasses.replace(item, speaker=_speaker(item), text=" ".join(item.text.split()))
            for item in items
        ]
        return cls(name, kind, (language or _language(path, items)).lower(), items)

    def few(self, count: int) -> "TestSet":
        """The speakers take turns, so that each is used before any is used twice."""
        if count >= len(self.items):
            return self
        return dataclasses.replace(self, items=in_turns(self.items)[:count])

    @property
    def recordings(self) -> list[Path]:
        return [path for item in self.items for path in (item.prompt, item.reference) if path]

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of the ids, their words and their prompts' names: the same wherever the files lie."""
        rows = ((i.id, re.findall(r"\w+", i.text), i.prompt and i.prompt.stem) for i in self.items)
        return hashlib.sha256(json.dumps(sorted(rows)).encode()).hexdigest()  # as results store it


def in_turns(items: Sequence[Item]) -> list[Item]:
    by_speaker = defaultdict(list)
    for item in items:
        by_speaker[item.speaker].append(item)
    return [item for turn in itertools.zip_longest(*by_speaker.values()) for item in turn if item]


def corpus_transcript(item: Item) -> str | None:
    """LibriSpeech's own spelling of the text, if the real recording lies in its layout."""
    if not item.reference:
        return None
    key = item.reference.stem
    path = item.reference.with_name(f"{key.rpartition('-')[0]}.trans.txt")
    return read_table(path).get(key) if path.exists() else None


def _speaker(item: Item) -> str:
    """Where the list names none, the items of one prompt count as one speaker's."""
    if item.speaker or not item.prompt:
        return item.speaker or item.id
    numbered = _NUMBERED.fullmatch(item.prompt.stem)
    return numbered[1] if numbered else f"{item.prompt.parent.name}/{item.prompt.stem}"


def _language(path: object, items: Sequence[Item]) -> str:
    stated = sorted({item.language.lower() for item in items if item.language})
    if len(stated) > 1:
        raise MaskGCTError(f"{path} mixes {' and '.join(stated)}: make a list for each language")
    written = (
        language
        for language, script in SCRIPTS.items()
        if 2 * sum(bool(re.search(script, item.text)) for item in items) >= len(items)
    )
    return stated[0] if stated else next(written, "en")
