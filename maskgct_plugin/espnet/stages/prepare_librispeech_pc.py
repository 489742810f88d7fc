"""Write F5-TTS's LibriSpeech-PC pairs over test-clean as a `meta.lst`."""

import argparse
import logging
from pathlib import Path

from maskgct_plugin.data.archives import DOWNLOADS
from maskgct_plugin.data.clips import Clip
from maskgct_plugin.data.librispeech import fetch_pairs, find_part
from maskgct_plugin.data.pairs import write_pairs
from maskgct_plugin.formats.librispeech_pc import read_pairs

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path, help="a data directory")
    parser.add_argument("--pairs", type=Path, help="a copy of the list; else it is downloaded")
    args = parser.parse_args()

    part = find_part(args.corpus, "test-clean")
    path = args.pairs or fetch_pairs(DOWNLOADS)
    pairs = [
        (Clip("", str(i.prompt), i.prompt_text or ""), Clip(i.id, str(i.reference), i.text))
        for i in read_pairs(path, part)
    ]
    write_pairs(args.out / "meta.lst", pairs)
    absent = sum(not Path(str(prompt.audio)).exists() for prompt, _ in pairs)
    log.info("%d pairs; the prompts of %d are not in %s", len(pairs), absent, part)
