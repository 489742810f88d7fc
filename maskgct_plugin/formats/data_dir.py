"""A Kaldi data directory, as utterances with a text, a file and a speaker."""

from dataclasses import dataclass
from pathlib import Path

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.formats.kaldi import read_optional_tables, read_table
from maskgct_plugin.formats.wav_scp import Files, audio_files, read_segments


@dataclass(frozen=True)
class DataDir:
    """Each table is by utterance."""

    texts: dict[str, str]
    audio: Files
    speakers: dict[str, str]
    languages: dict[str, str]

    @classmethod
    def read(cls, folder: Path, store: Path, needs_audio: bool = True) -> "DataDir":
        """`store` is for the audio of commands and segments.

        With neither `utt2spk` nor `spk2utt`, a segment's speaker is its recording.
        """
        if not ((scp := folder / "wav.scp").exists() or (folder / "text").exists()):
            raise MaskGCTError(f"{folder} is not a data directory: it has no text, and no {scp}")
        texts = read_table(folder / "text")
        speakers, by_speaker, languages = read_optional_tables(
            folder, "utt2spk", "spk2utt", "utt2lang"
        )
        speakers = speakers or {k: name for name, keys in by_speaker.items() for k in keys.split()}
        segments = read_segments(folder / "segments") if (folder / "segments").exists() else None
        speakers = speakers or {key: its.recording for key, its in (segments or {}).items()}
        audio = audio_files(scp, segments, store) if needs_audio or scp.exists() else {}
        return cls(texts, audio, speakers, languages)
