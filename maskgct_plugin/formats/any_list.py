"""Items to synthesise or to score, from any of the kinds of list that users have."""

import dataclasses
import logging
from pathlib import Path
from typing import Literal

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import user_cache
from maskgct_plugin.formats.data_dir import DataDir
from maskgct_plugin.formats.kaldi import read_optional_tables
from maskgct_plugin.formats.librispeech_pc import is_pair_list, read_pairs
from maskgct_plugin.formats.lists import Item, has_header, read_list, real_recording, with_sound_ids
from maskgct_plugin.formats.prompts import Candidate, choose_prompts
from maskgct_plugin.formats.wav_scp import Files, audio_files
from maskgct_plugin.text.files import read_text

log = logging.getLogger(__name__)

Kind = Literal["seedtts", "librispeech-pc", "table", "espnet"]


def list_in(path: Path) -> Path:
    """A folder that holds a `meta.lst` and no `text` stands for that list."""
    is_holder = (path / "meta.lst").exists() and not (path / "text").exists()
    return path / "meta.lst" if is_holder else path


def read_any_list(
    path: Path, corpus: Path | None = None, language: str | None = None, needs_prompts: bool = True
) -> tuple[Kind, list[Item]]:
    """`corpus` is where LibriSpeech is, for a list that holds its ids alone.

    With `needs_prompts`, they are chosen for a data directory that names none.
    """
    if (path := list_in(path)).is_dir():
        return "espnet", _read_data_dir(path, needs_prompts)
    if is_pair_list(path, language):
        return "librispeech-pc", read_pairs(path, _find_test_clean(path, corpus))
    items = read_list(path, language)
    items = [dataclasses.replace(item, reference=real_recording(item, path)) for item in items]
    return "table" if has_header(path, language) else "seedtts", items


def whole_files(files: Files, place: Path) -> dict[str, Path]:
    """A test set loses no item, so a fault is an error."""
    for key, file in files.items():
        if isinstance(file, MaskGCTError):
            raise MaskGCTError(f"{place}, {key}: {file}")
    return {key: file for key, file in files.items() if isinstance(file, Path)}


def cut_audio_folder() -> Path:
    return user_cache() / "segments"


def _read_data_dir(folder: Path, needs_prompts: bool) -> list[Item]:
    found = DataDir.read(folder, cut_audio_folder(), needs_audio=False)
    audio, texts = whole_files(found.audio, folder), found.texts
    if extra := sorted(audio.keys() - texts.keys()):
        raise MaskGCTError(f"{folder / 'text'} lacks {extra[0]}, which has audio")
    prompts, (prompt_texts,) = dict[str, Path](), read_optional_tables(folder, "prompt_text")
    if (scp := folder / "prompt.scp").exists():
        prompts = whole_files(audio_files(scp, None, cut_audio_folder()), scp)
    elif (pairs := folder / "meta.lst").exists() and read_text(pairs, 256).strip():
        for item in read_list(pairs):  # a recipe's choice of prompts
            prompts[item.id], prompt_texts[item.id] = Path(str(item.prompt)), item.prompt_text or ""
    elif needs_prompts and len(audio) > 1:
        log.info("%s has no prompt.scp: each prompt is another utterance of its speaker", folder)
        speakers = {key: found.speakers.get(key, key) for key in texts}
        candidates = [Candidate(key, speakers[key], file) for key, file in audio.items()]
        for key, other in choose_prompts(speakers, candidates).items():
            prompts[key], prompt_texts[key] = audio[other], texts[other]
    items = []
    for key, text in texts.items():
        item = Item(key, text, prompts.get(key), prompt_texts.get(key), reference=audio.get(key))
        language, speaker = found.languages.get(key), found.speakers.get(key)
        items.append(dataclasses.replace(item, language=language, speaker=speaker))
    return with_sound_ids((str(folder / "text"), item) for item in items)


def _find_test_clean(path: Path, corpus: Path | None) -> Path:
    for root in [corpus] if corpus else path.absolute().parents[:2]:
        for part in (root / "LibriSpeech/test-clean", root / "test-clean"):
            if part.is_dir():
                return part
    if corpus and corpus.is_dir():
        return corpus
    raise MaskGCTError(f"{path} names LibriSpeech's recordings: give test-clean as --corpus")
