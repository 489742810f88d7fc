"""Accent and emotion test sets, in the manner of the MaskGCT paper's, whose own are not public.

Both corpora are had only by agreeing to their licences, so neither is downloaded.
"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from maskgct_eval.testset import TestSet
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.formats.lists import Item, with_sound_ids
from maskgct_plugin.formats.prompts import Candidate, choose_prompts
from maskgct_plugin.text.files import read_lines, read_text
from maskgct_plugin.text.symbols import SCRIPTS

_FOR_EACH_SPEAKER, _FOR_EACH_EMOTION = 10, 5
_PROMPTS_TO_CHOOSE_FROM = 10


def l2_arctic(corpus: Path | None) -> TestSet:
    """`<speaker>/wav/<id>.wav` beside `<speaker>/transcript/<id>.txt`."""
    layout = "l2-arctic=FOLDER needs <speaker>/wav/*.wav beside <speaker>/transcript/*.txt"
    groups = []
    for folder in sorted(corpus.rglob("transcript")) if corpus else ():
        speaker, waves = folder.parent.name, folder.with_name("wav")
        if speaker != "suitcase_corpus":  # whole stories, by all speakers
            pairs = ((file, waves / f"{file.stem}.wav") for file in sorted(folder.glob("*.txt")))
            groups.append(
                [
                    Item(
                        f"{speaker}_{wave.stem}",
                        read_text(file),
                        reference=wave.absolute(),
                        speaker=speaker,
                    )
                    for file, wave in pairs
                    if wave.is_file()
                ]
            )
    return _test_set("L2-ARCTIC", groups, _FOR_EACH_SPEAKER, "en", "accent", layout)


def esd(language: str, corpus: Path | None) -> TestSet:
    """`<speaker>/<speaker>.txt` has lines of id, text and emotion; `<id>.wav` lies below it."""
    layout = f"esd-{language}=FOLDER needs <speaker>/<speaker>.txt, and <id>.wav below <speaker>"
    groups = defaultdict[tuple[str, str], list[Item]](list)
    for file in sorted(corpus.rglob("*.txt")) if corpus else ():
        if (speaker := file.stem) != file.parent.name:
            continue
        waves = {path.stem: path.absolute() for path in file.parent.rglob("*.wav")}
        # Its files are in UTF-8, UTF-16 or the Chinese code page, whatever their language.
        for number, line in enumerate(read_lines(file, 16, "zh"), 1):
            if not (fields := [field.strip() for field in line.split("\t") if field.strip()]):
                continue
            if len(fields) != 3:
                raise MaskGCTError(
                    f"{file}, line {number}: expected id, text and emotion, separated by tabs"
                )
            key, text, emotion = fields
            if key in waves and bool(re.search(SCRIPTS["zh"], text)) == (language == "zh"):
                groups[speaker, emotion.casefold()].append(
                    Item(key, text, reference=waves[key], speaker=speaker)
                )
    return _test_set(
        f"ESD {language}", groups.values(), _FOR_EACH_EMOTION, language, "emotion", layout
    )


def _test_set(
    name: str, groups: Iterable[Sequence[Item]], count: int, language: str, metric: str, layout: str
) -> TestSet:
    """Of each group, `count` items. Their prompt is another sentence of the same group."""
    items = []
    for group in (group for group in groups if len(group) > 1):
        # In the order of a digest: fixed, and not the same sentences for every speaker.
        shuffled = sorted(group, key=lambda item: fingerprint(item.id))
        targets, by_id = shuffled[: min(count, len(group) - 1)], {item.id: item for item in group}
        others = shuffled[len(targets) :][:_PROMPTS_TO_CHOOSE_FROM]
        candidates = [Candidate(item.id, "", Path(str(item.reference))) for item in others]
        for key, other in choose_prompts({item.id: "" for item in targets}, candidates).items():
            prompt = by_id[other]
            items.append(
                dataclasses.replace(
                    by_id[key], prompt=prompt.reference, prompt_text=prompt.text.strip()
                )
            )
    if not items:
        raise MaskGCTError(layout)
    found = TestSet.of(
        name, "table", with_sound_ids((name, item) for item in items), language, name
    )
    return dataclasses.replace(found, metrics=[metric])
