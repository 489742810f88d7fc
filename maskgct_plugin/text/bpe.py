"""Words as SentencePiece pieces, in place of phones. Gaps, marks and tags stay as they are."""

import base64
import io
from collections.abc import Iterable

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from maskgct_plugin.errors import MaskGCTError, first_line, quoted
from maskgct_plugin.text import markup
from maskgct_plugin.text.symbols import is_phone, spell


class Bpe:
    def __init__(self, model: str) -> None:
        """`model` is a SentencePiece model file, in base64."""
        self.model = model
        try:
            self._processor = SentencePieceProcessor(model_proto=base64.b64decode(model))
        except (RuntimeError, ValueError) as error:
            raise MaskGCTError(f"the BPE model is damaged ({first_line(error)})") from error

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> "Bpe":
        """Learn at most `size` pieces from normalised texts."""
        plain = map(markup.plain, texts)
        symbols = (s for text in plain for s in spell(text, lambda c: [[w] for w in _words(c)]))
        model = io.BytesIO()
        try:
            SentencePieceTrainer.train(
                sentence_iterator=filter(is_phone, symbols),
                model_writer=model,
                model_type="bpe",
                vocab_size=size + 1,  # and the unknown piece
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                add_dummy_prefix=False,
                bos_id=-1,
                eos_id=-1,
                minloglevel=2,
            )
        except RuntimeError as error:
            raise MaskGCTError(f"cannot learn {size} BPE pieces: {first_line(error)}") from error
        return cls(base64.b64encode(model.getvalue()).decode())

    @property
    def pieces(self) -> list[str]:
        return [self._processor.id_to_piece(index) for index in range(1, len(self._processor))]

    def to_symbols(self, words: str) -> list[str]:
        def encode(clause: str) -> list[list[str]]:
            return list(map(self._processor.encode_as_pieces, _words(clause)))

        return markup.compose(words, lambda text: spell(text, encode), _refuse_phones)


def _refuse_phones(word: str, _: str) -> list[str]:
    raise MaskGCTError(f"this model reads letters, not phones: respell {quoted(word)} instead")


def _words(clause: str) -> list[str]:
    """An apostrophe inside a word is turned, so that no piece is taken for the mark."""
    return clause.lower().replace("'", "’").split()
