"""The dry run of a long text: each reading that is a guess, with the lines where it stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from maskgct_plugin.synthesis.parsing import Chunk, TextReader
from maskgct_plugin.text import doubts, markup
from maskgct_plugin.text.formatting import unformatted
from maskgct_plugin.text.symbols import GAP, is_tag
from maskgct_plugin.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Doubt:
    kind: str
    written: str
    said: str  # words, or phones between slashes: with `written`, an entry of a lexicon
    lines: list[int]


def find_doubts(reader: TextReader, tokenizer: Tokenizer) -> list[Doubt]:
    """In the order of their first lines. What a lexicon or markup settles is no doubt."""
    common = {word for c in reader.chunks for word in re.findall(r"\w+", c.passage.text)}
    found: dict[tuple[str, str, str], dict[int, None]] = {}
    for index, chunk in enumerate(reader.chunks):
        lines = reader.lines_of(index)
        for doubt in _doubts(chunk, reader.language, tokenizer, common):
            first = re.escape(doubt[1].partition(" ")[0])
            own = [n for n, line in lines if re.search(rf"(?i)(?<![a-z]){first}(?![a-z])", line)]
            found.setdefault(doubt, {}).update(dict.fromkeys(own or [lines[0][0]]))
    listed = [
        Doubt(kind, written, said or _phones(written, reader.language, tokenizer), list(lines))
        for (kind, written, said), lines in found.items()
    ]
    return sorted(listed, key=lambda doubt: doubt.lines[0])


def _doubts(
    chunk: Chunk, language: str, tokenizer: Tokenizer, common: set[str]
) -> Iterator[tuple[str, str, str]]:
    written = tokenizer.lexicon.apply(unformatted(chunk.passage.text))
    changes = list(doubts.rewritten(written, chunk.phonemized.text))
    yield from (("reworded", old, new or "nothing") for old, new in changes)
    yield from (("capitals", word, "") for word in doubts.capitals(chunk.phonemized.text))
    unsettled = " | ".join(markup.pieces(written)[::2])
    if language != "de":  # where every noun has a capital
        own = chunk.passage.text
        reworded = {word for old, _ in changes for word in old.split()}
        names = doubts.names(unsettled, common)
        yield from (("a name", name, "") for name in names if name in own and name not in reworded)
    if language == "en":
        for word, said in doubts.heteronyms(chunk.phonemized.text, chunk.phonemized.phones):
            yield "two readings", word, said


def _phones(word: str, language: str, tokenizer: Tokenizer) -> str:
    phones = tokenizer.read(word, language).phones
    return f"/{' '.join(p for p in phones if p != GAP and not is_tag(p))}/"
