"""Other people's figures, which are shown only beside results of the same list and protocol."""

from dataclasses import dataclass

from maskgct_eval.results import Results

_LIBRISPEECH_PC = "7d2b2dbd24433fc66f09fd06ab00b05b1d84a4c0ded88fafb7d8aa77fedf2f58"
# SeedTTS's lists may not be passed on, so they are known by their language and size alone.
_SEEDTTS = {("en", 1088): "en", ("zh", 2020): "zh", ("zh", 400): "hard"}

_PAPER = "MaskGCT paper, arXiv 2409.00750"
_RERUN = "OmniVoice paper, arXiv 2604.00688"
_LONGCAT = "README of LongCat-AudioDiT"


@dataclass(frozen=True)
class Quote:
    system: str
    sim_o: str | None  # as printed
    error_rate: str
    source: str


RELEASED_ON_PAIRS = (
    Quote("Real recordings", "0.690", "1.87", _RERUN),
    Quote("MaskGCT, released weights", "0.691", "2.26", _RERUN),
)
# The MaskGCT paper's LibriSpeech column is not here: it names no list.
_QUOTES = {
    ("librispeech-pc", "hubert"): (
        *RELEASED_ON_PAIRS,
        Quote("F5-TTS, released weights", "0.655", "1.89", _RERUN),
    ),
    ("librispeech-pc", "f5-tts"): (
        Quote("F5-TTS, 32 steps", "0.66", "2.42", "F5-TTS paper, arXiv 2410.06885, at second hand"),
    ),
    ("en", "seedtts-en"): (
        Quote("Real recordings", "0.730", "2.143", _PAPER),
        Quote("MaskGCT", "0.717", "2.623", _PAPER),
        Quote("MaskGCT, true lengths", "0.728", "2.466", _PAPER),
        Quote("MaskGCT, best of 5", "0.760", "1.283", _PAPER),
        Quote("MaskGCT, released weights", "0.713", "2.88", _RERUN),
        Quote("F5-TTS, released weights", "0.664", "1.85", _RERUN),
        Quote("LongCat-AudioDiT-3.5B", "0.786", "1.50", _LONGCAT),
        Quote("Seed-TTS DiT", "0.790", "1.73", _LONGCAT),
        Quote("Fish Audio S2", None, "0.99", "README of fish-speech"),
    ),
    ("zh", "seedtts-zh"): (
        Quote("Real recordings", "0.750", "1.254", _PAPER),
        Quote("MaskGCT", "0.774", "2.273", _PAPER),
        Quote("MaskGCT, true lengths", "0.777", "2.183", _PAPER),
        Quote("MaskGCT, best of 5", "0.805", "0.843", _PAPER),
        Quote("MaskGCT, released weights", "0.773", "2.40", _RERUN),
        Quote("F5-TTS, released weights", "0.750", "1.53", _RERUN),
        Quote("LongCat-AudioDiT-3.5B", "0.818", "1.09", _LONGCAT),
        Quote("Seed-TTS DiT", "0.809", "1.18", _LONGCAT),
        Quote("Fish Audio S2", None, "0.54", "README of fish-speech"),
    ),
    ("hard", "seedtts-zh"): (
        Quote("MaskGCT", "0.748", "10.27", _PAPER),
        Quote("F5-TTS", "0.713", "8.67", _LONGCAT),
    ),
}


def quotes_for(results: Results) -> tuple[tuple[Quote, ...], str]:
    """The rows that may stand beside these results; if there are none, why."""
    listed, protocol = results.test_set, results.protocol
    known = _SEEDTTS.get((listed.language, listed.items)) if listed.kind == "seedtts" else None
    if listed.fingerprint == _LIBRISPEECH_PC:
        known = "librispeech-pc"
    if not known:
        return (), "this is not the whole of a published list"
    if protocol.departures:
        return (), "the scoring departs from its protocol"
    quotes = _QUOTES.get((known, protocol.name), ())
    return quotes, "" if quotes else f"none is known under the protocol {protocol.name}"
