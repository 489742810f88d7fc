"""The two texts of an edit: their words, which of them change, and where those are said."""

import itertools
import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.pretrained.ctc import CtcModel
from maskgct_plugin.pretrained.word_aligner import Word
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.text import markup
from maskgct_plugin.text.matching import Block, differences, shared_runs
from maskgct_plugin.text.symbols import TAG, UNSPACED
from maskgct_plugin.text.tokenizer import Tokenizer

_WORD = re.compile(
    rf"(?:{markup.GIVEN.pattern}|{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\w|'(?=\w))+)[^\w{{]*"
)
_LEAST_SIMILARITY = 1 / 3  # of the letters of words that change, to those heard there
_FILLER_LETTERS = 3  # so few, amid words that change, go with them
_NEAR_WORDS = 3
_MOST_WORDS_CUT = 3  # by one change, where the old text is ASR's


def read_words(text: str, language: str, tokenizer: Tokenizer) -> list[str]:
    """As they are read, each with the marks and the space after it."""
    parsed = ParsedText.read(text, language, tokenizer)
    if parsed.pause_seconds:
        raise MaskGCTError("an edit changes words, and cannot add a {pause}")
    read = "".join(f"{chunk.phonemized.text} " for chunk in parsed.chunks)
    return [match[0] for match in _WORD.finditer(TAG.sub("", read))]


def changed_words(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    return differences(_keys(old), _keys(new))


def part_meant(recognised: Sequence[str], new: Sequence[str]) -> list[str]:
    """Of ASR's transcript, the words that `new` is a version of. It may be of a part alone."""
    advice = "give the words to replace as --from-text"
    if runs := shared_runs(_keys(recognised), _keys(new), min(3, max(1, len(new) // 2))):
        start, end = runs[0].old_start, runs[-1].old_end
    else:
        raise MaskGCTError(f"the recording says {quoted(''.join(recognised), 200)}; {advice}")
    # New words at either end replace as many old ones, within their clause.
    for _ in range(runs[0].new_start):
        start -= start > 0 and not _ends_clause(recognised[start - 1])
    for _ in range(len(new) - runs[-1].new_end):
        end += end < len(recognised) and not _ends_clause(recognised[end - 1])
    old = list(recognised[start:end])
    for first, last, new_first, new_last in changed_words(old, new):
        if (last - first) - (new_last - new_first) > _MOST_WORDS_CUT:
            cut = quoted("".join(old[first:last]).strip())
            raise MaskGCTError(f"the edit would cut {cut}; if that is meant, {advice}")
    return old


class Transcript:
    """Every word of a recording: the user's where there are any, and elsewhere the aligner's."""

    def __init__(self, given: Sequence[str], aligned: Sequence[Word], model: CtcModel) -> None:
        self.words = [f"{w.recognised} " if w.index is None else given[w.index] for w in aligned]
        self._given, self._aligned, self._model = given, aligned, model
        self._places = [place for place, word in enumerate(aligned) if word.index is not None]

    def place(self, first: int, last: int) -> tuple[int, int]:
        """Where a slice of the user's words lies among all. It must hold no other speech."""
        if first == last:  # new words stay with the sentence that they were typed in
            follows = first == len(self._given) or (
                first > 0 and not re.search("[.?!…]", self._given[first - 1])
            )
            place = self._places[first - 1] + 1 if follows else self._places[first]
            return place, place
        start, end = self._places[first], self._places[last - 1] + 1
        text, own = "".join(self._given[first:last]).strip(), self._aligned[start:end]
        recognised = "".join(word.recognised for word in own)
        similarity = Levenshtein.normalized_similarity(
            self._model.spell(markup.plain(text)), recognised
        )
        others = sum(len(word.recognised) for word in own if word.index is None)
        # A lone word, far from those typed beside it, may have been matched to a namesake.
        gaps = [b - a for a, b in itertools.pairwise(self._places[max(0, first - 1) : last + 1])]
        is_adrift = last - first == 1 and min(gaps, default=1) > 1 and max(gaps) > _NEAR_WORDS
        if similarity < _LEAST_SIMILARITY or others > _FILLER_LETTERS or is_adrift:
            near = self._aligned[max(0, start - 1) : end + 1]
            raise MaskGCTError(
                f"around {quoted(text)} the recording seems to say "
                f"{quoted(' '.join(w.recognised for w in near if w.recognised), 200)}: "
                "give the old words as they are said"
            )
        return start, end


def _keys(words: Sequence[str]) -> list[str]:
    """Case and marks make no difference to what is said; the apostrophe of "we're" does."""
    return [re.sub(r"(?!(?<=\w)'\w)[^\w=]", "", word.casefold()) for word in words]


def _ends_clause(word: str) -> bool:
    return bool(re.search("[,.?!;:…]", word))
