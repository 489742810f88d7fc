"""Test sets known by name: the published lists, the paper's corpora, and hard sentences."""

import dataclasses
import functools
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path

from maskgct_eval.lists import corpora
from maskgct_eval.testset import TestSet, in_turns
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.files import user_cache
from maskgct_plugin.formats.lists import Item

_HARD_SENTENCES = Path(__file__).with_name("hard_en.txt")


def open_list(
    given: str | Path, corpus: str | Path | None = None, language: str | None = None
) -> TestSet:
    """A file or folder, or else a name. `NAME=PATH` stands for that name with `corpus`."""
    name, _, place = str(given).partition("=")
    corpus = Path(os.path.expanduser(place)) if place else Path(corpus) if corpus else None
    # A folder of that name, such as an earlier run's outputs, is no list.
    is_own = os.path.isfile(given) or any(Path(given, f).exists() for f in ("text", "meta.lst"))
    if name.lower() in NAMED and not is_own:
        found = NAMED[name.lower()](corpus)
        if language and language.lower() != found.language:
            raise MaskGCTError(f"{name} is in {found.language}, not {language}")
        return found
    if not os.path.exists(given) and re.fullmatch(r"[\w-]+", name):
        raise MaskGCTError(f"{quoted(name)} is not a file, a folder or one of {', '.join(NAMED)}")
    path = Path(given if os.path.exists(given) or not place else name)
    return TestSet.read(path, corpus, language)


def _librispeech_pc(corpus: Path | None) -> TestSet:
    from maskgct_plugin.data import librispeech

    downloads = _downloads()
    pairs = librispeech.fetch_pairs(downloads, f"put a copy in {downloads}")
    part = librispeech.find_part(corpus or downloads, "test-clean", may_download=not corpus)
    return dataclasses.replace(TestSet.read(pairs, part), name="LibriSpeech-PC")


def _seedtts(name: str, corpus: Path | None) -> TestSet:
    from maskgct_plugin.data import seedtts

    if not corpus and name != "hard":
        seedtts.download(_downloads())
    folder = corpus or _downloads()
    folder = folder / seedtts.FOLDER if (folder / seedtts.FOLDER).is_dir() else folder
    if not (items := seedtts.read_set(folder.absolute(), name)):
        raise MaskGCTError(
            f"seedtts-{name}=FOLDER needs the official {seedtts.FOLDER}: {seedtts.WHERE}"
        )
    return TestSet.of(f"SeedTTS {name}", "seedtts", items, "en" if name == "en" else "zh", folder)


def _hard_english(source: Path | None) -> TestSet:
    """`source` is a list whose prompts are taken in turn, or LibriSpeech."""
    is_list = source and (
        source.is_file() or any((source / f).exists() for f in ("text", "meta.lst"))
    )
    lender = TestSet.read(source) if source and is_list else _librispeech_pc(source)
    if not (voices := [item for item in in_turns(lender.items) if item.prompt]):
        raise MaskGCTError(f"{source} has no prompts")
    lines = [
        line.split("\t")
        for line in _HARD_SENTENCES.read_text("utf-8").splitlines()
        if line[0] != "#"
    ]
    items = [
        Item(
            key,
            text,
            v.prompt,
            v.prompt_text,
            prompt_language=v.prompt_language or lender.language,
            speaker=v.speaker,
        )
        for (key, text), v in zip(lines, itertools.cycle(voices))
    ]
    return TestSet.of("Hard English", "table", items, "en", _HARD_SENTENCES)


def _downloads() -> Path:
    return user_cache() / "test_sets"


NAMED: dict[str, Callable[[Path | None], TestSet]] = {
    "librispeech-pc": _librispeech_pc,
    **{f"seedtts-{name}": functools.partial(_seedtts, name) for name in ("en", "zh", "hard")},
    "hard-en": _hard_english,
    "l2-arctic": corpora.l2_arctic,
    **{f"esd-{language}": functools.partial(corpora.esd, language) for language in ("en", "zh")},
}
