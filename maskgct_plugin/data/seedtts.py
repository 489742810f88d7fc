"""SeedTTS's test sets: the official folder, or k2-fsa's copy of `en` and `zh` on the hub."""

import json
import logging
from pathlib import Path

import huggingface_hub

from maskgct_plugin.data.archives import unpack
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.formats.any_list import read_any_list
from maskgct_plugin.formats.lists import Item, with_sound_ids
from maskgct_plugin.formats.tables import MAX_MEGABYTES
from maskgct_plugin.text.files import read_lines

log = logging.getLogger(__name__)

FOLDER = Path("seedtts_testset")
LISTS = {"en": "en/meta.lst", "zh": "zh/meta.lst", "hard": "zh/hardcase.lst"}
WHERE = "the README of https://github.com/BytedanceSpeech/seed-tts-eval links to it"
_COPY = "k2-fsa/TTS_eval_datasets"


def download(folder: Path) -> None:
    """The copy's audio and its lists, unless they are in `folder`."""
    if not (folder / FOLDER).is_dir():
        log.info("Downloading SeedTTS's test sets from %s: about 1 GB", _COPY)
        unpack(_fetch(f"{FOLDER}.tar.gz", folder), FOLDER, folder)
    for name in ("en", "zh"):
        if not any(path.exists() for path in _lists(folder / FOLDER, name)):
            _fetch(_lists(folder / FOLDER, name)[1].name, folder)


def read_set(corpus: Path, name: str) -> list[Item] | None:
    official, copied = _lists(corpus, name)
    if official.exists():
        return read_any_list(official)[1]
    if not copied.exists():
        return None
    lines = enumerate(read_lines(copied, MAX_MEGABYTES), 1)
    places = ((f"{copied}, line {number}", line) for number, line in lines if line.strip())
    return with_sound_ids((place, _item(place, line, corpus / name)) for place, line in places)


def _lists(corpus: Path, name: str) -> tuple[Path, Path]:
    return corpus / LISTS[name], corpus.with_name(f"seedtts_test_{name}.jsonl")


def _item(place: str, line: str, folder: Path) -> Item:
    """The copy's paths start at its makers' own folder, so only their last parts count."""
    try:
        row = json.loads(line)
        prompt = folder.joinpath(*Path(row["ref_audio"]).parts[-2:])
        real = folder / "ground_truth_wavs" / f"{row['id']}.wav"
        return Item(str(row["id"]), row["text"], prompt, row["ref_text"], reference=real)
    except (ValueError, KeyError, TypeError) as error:
        raise MaskGCTError(
            f"{place}: expected JSON with id, text, ref_audio and ref_text"
        ) from error


def _fetch(name: str, folder: Path) -> Path:
    try:
        return Path(
            huggingface_hub.hf_hub_download(_COPY, name, repo_type="dataset", local_dir=folder)
        )
    except Exception as error:  # the client's own errors, and those of its HTTP and Xet libraries
        raise MaskGCTError(
            f"cannot download {name} of {_COPY} ({first_line(error)}); "
            f"give --corpus, the folder {FOLDER}: {WHERE}"
        ) from error
