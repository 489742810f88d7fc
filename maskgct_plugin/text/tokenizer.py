"""Text to the ids of one model's token list."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import (
    IncompleteWarning,
    MaskGCTWarning,
    UnsayableError,
    collected_warnings,
    omissions,
    quoted,
    warn,
)
from maskgct_plugin.settings import Settings
from maskgct_plugin.text import markup
from maskgct_plugin.text.bpe import Bpe
from maskgct_plugin.text.languages import (
    ENGLISH,
    Files,
    FrontEnd,
    given_symbols,
    known_language,
    read_aloud,
)
from maskgct_plugin.text.lexicon import Lexicon
from maskgct_plugin.text.nearest import nearest
from maskgct_plugin.text.symbols import FULL_STOP, MARKS, is_phone, is_tag

_TONE_WEIGHT = 1.3  # 4.5 syllables a second are then as fast as 14 English symbols


class Vocabulary(Settings):
    """How a model reads text, as its checkpoint stores it."""

    tokens: tuple[str, ...]
    # A stand-in for each symbol that the model never met in training.
    aliases: dict[str, str] = Field(default_factory=dict)
    languages: dict[str, FrontEnd] = ENGLISH
    bpe_model: str | None = None  # None where the tokens are phones


@dataclass(frozen=True)
class Phonemized:
    text: str  # as it will be read
    phones: tuple[str, ...]  # or BPE pieces; with word gaps, marks and tags
    ids: tuple[int, ...]
    phone_count: int  # of what is said, however it is spelt
    left_out: tuple[str, ...] = ()  # what is not spoken, each with the reason

    @property
    def size(self) -> int:
        """Phones, gaps and marks: what the length of speech is roughly proportional to."""
        return self.phone_count + sum(not is_phone(s) and not is_tag(s) for s in self.phones)

    @property
    def weight(self) -> float:
        """The size of an English text that takes as long. Chinese has few symbols to a syllable."""
        return self.size + _TONE_WEIGHT * sum(symbol[-1] in "→↑↓" for symbol in self.phones)


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary, files: Files = Path) -> None:
        self.vocabulary, self._files = vocabulary, files
        self.lexicon = Lexicon({})
        self.ids = {token: index for index, token in enumerate(vocabulary.tokens)}
        self._bpe = None if vocabulary.bpe_model is None else Bpe(vocabulary.bpe_model)

    def read(self, text: str, language: str = DEFAULT_LANGUAGE, role: str = "text") -> Phonemized:
        """Phonemize. What the text loses makes the result incomplete; what a prompt loses, not."""
        with collected_warnings() as collected:
            phonemized = self._read(text, language, role)
        for warning in collected:
            warn(str(warning), type(warning) if role == "text" else MaskGCTWarning)
        return dataclasses.replace(phonemized, left_out=omissions(collected))

    def _read(self, text: str, language: str, role: str) -> Phonemized:
        languages = self.vocabulary.languages
        words, phones = read_aloud(text, language, languages, role, self._files, self.lexicon)
        for word, phonemized in markup.GIVEN.findall(words):
            given = given_symbols(languages[known_language(language, languages)], word, phonemized)
            if lost := "".join(self.split(symbol)[1] for symbol in given):
                raise UnsayableError(
                    f"the phones given for {quoted(word)} hold {quoted(lost)}, which this model "
                    "lacks; `maskgct phonemize` shows the phones of other words"
                )
        return self.encode(words, phones, role)

    def encode(self, words: str, phones: Sequence[str], role: str = "text") -> Phonemized:
        """From what `read_aloud` gives."""
        known: list[str] = []
        lost = ""
        for symbol in self._bpe.to_symbols(words) if self._bpe else phones:
            if is_tag(symbol) and symbol not in self.ids:
                tags = ", ".join(filter(is_tag, self.ids)) or "none"
                raise UnsayableError(f"the {role} has the tag {symbol}; this model's tags: {tags}")
            pieces, rest = self.split(symbol, approximate=True)
            known += pieces
            lost += rest
        if not any(map(is_phone, known)):
            raise UnsayableError(f"this model has none of the phones of the {role} {quoted(words)}")
        if lost:
            fault = f"this model has no phone for {quoted(lost)} in the {role}; it is left out"
            warn(fault, IncompleteWarning)
        count = sum(map(is_phone, phones if self._bpe else known))
        return Phonemized(words, tuple(known), tuple(self.ids[symbol] for symbol in known), count)

    def split(self, symbol: str, approximate: bool = False) -> tuple[list[str], str]:
        """The longest pieces of `symbol` that have ids, and what is left over.

        With `approximate`, a phone that has no id takes that of its nearest.
        """
        pieces, rest = [], ""
        while symbol:
            for size in range(len(symbol), 0, -1):
                head = symbol[:size]
                piece = head if head in self.ids else self.vocabulary.aliases.get(head)
                if piece in self.ids:
                    pieces.append(piece)
                    break
            else:
                near = nearest(head, self.ids) if approximate and is_phone(head) else None
                pieces += near or []
                rest += head * (near is None and not (approximate and head in MARKS))
            symbol = symbol[size:]
        return pieces, rest

    def with_final_mark(self, phonemized: Phonemized, mark: str = FULL_STOP) -> Phonemized:
        """Ending in a mark, as every training utterance does."""
        if phonemized.phones[-1] in MARKS or mark not in self.ids:
            return phonemized
        phones, ids = (*phonemized.phones, mark), (*phonemized.ids, self.ids[mark])
        return dataclasses.replace(phonemized, text=phonemized.text + mark, phones=phones, ids=ids)
