"""Kaldi's data directories, as clips."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.data.clips import Clip
from maskgct_plugin.formats.data_dir import DataDir
from maskgct_plugin.formats.kaldi import read_optional_tables, write_table


def read_data_dir(folder: Path, store: Path) -> list[Clip]:
    """Every id that has audio or text; one that lacks its audio is a clip with a fault."""
    found, (phones,), clips = (
        DataDir.read(folder, store),
        read_optional_tables(folder, "phones"),
        [],
    )
    for key in sorted(found.audio.keys() | found.texts.keys()):
        audio = found.audio.get(key, "wav.scp has no audio for it")
        path, fault = (str(audio), "") if isinstance(audio, Path) else ("", str(audio))
        text, speaker = found.texts.get(key, ""), found.speakers.get(key, key)
        language = found.languages.get(key, DEFAULT_LANGUAGE).lower()
        clips.append(Clip(key, path, text, speaker, language, phones.get(key, ""), fault))
    return clips


def write_data_dir(folder: Path, clips: Sequence[Clip]) -> None:
    (folder / "segments").unlink(missing_ok=True)  # each clip is a file
    by_speaker = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.id):
        by_speaker[clip.speaker].append(clip.id)
    write_table(folder / "spk2utt", {speaker: " ".join(ids) for speaker, ids in by_speaker.items()})
    fields = {"wav.scp": "audio", "text": "text", "utt2spk": "speaker", "utt2lang": "language"}
    for name, field in fields.items():
        write_table(folder / name, {clip.id: getattr(clip, field) for clip in clips})
    if phones := {clip.id: clip.phones for clip in clips if clip.phones}:
        write_table(folder / "phones", phones)
    else:
        (folder / "phones").unlink(missing_ok=True)
