"""Write the SeedTTS test sets `en`, `zh` and `hard`."""

import argparse
import logging
from pathlib import Path

from maskgct_plugin.data import seedtts
from maskgct_plugin.data.archives import DOWNLOADS
from maskgct_plugin.data.clips import Clip
from maskgct_plugin.data.pairs import write_pairs
from maskgct_plugin.errors import MaskGCTError

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="seedtts_testset, or the folder that holds it")
    parser.add_argument("data", type=Path)
    args = parser.parse_args()

    if Path(args.corpus) == DOWNLOADS:
        seedtts.download(DOWNLOADS)
    corpus = Path(args.corpus).absolute()
    if (corpus / seedtts.FOLDER).is_dir():
        corpus /= seedtts.FOLDER
    sets = {name: seedtts.read_set(corpus, name) for name in seedtts.LISTS}
    if not args.corpus or not any(sets.values()):
        raise MaskGCTError(f"give --corpus, the folder {seedtts.FOLDER}; {seedtts.WHERE}")
    for name, items in sets.items():
        if not items:
            log.warning("%s is not prepared: it needs the official folder; %s", name, seedtts.WHERE)
            continue
        pairs = []
        for item in items:
            real = str(item.reference) if item.reference and item.reference.exists() else ""
            prompt = Clip("", str(item.prompt or ""), item.prompt_text or "")
            pairs.append((prompt, Clip(item.id, real, item.text)))
        write_pairs(args.data / name / "meta.lst", pairs, Path(seedtts.LISTS[name]).parent.name)
        log.info("%s: %d items", name, len(pairs))
