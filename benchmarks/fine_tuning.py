"""How near each model comes to one voice, on sentences that none was trained on."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from maskgct_eval.clips import Clip
from maskgct_eval.intervals import weighted_mean
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.report.comparison import shown
from maskgct_eval.scorer_set import Options, ScorerSet
from maskgct_plugin import MaskGCT
from maskgct_plugin.formats.lists import read_list


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held_out", type=Path, help="data/dev/meta.lst of egs/custom")
    parser.add_argument("sentences", type=Path, help="one a line")
    parser.add_argument("models", nargs="+", help="each later one is compared with the first")
    args = parser.parse_args()

    items, texts = read_list(args.held_out), args.sentences.read_text("utf-8").splitlines()
    real = [Clip.open(item.reference) for item in items if item.reference]
    prompt, prompt_text = items[0].prompt, items[0].prompt_text
    assert prompt and prompt_text
    protocol, first = choose_protocol("hubert", "", "en"), None
    with tempfile.TemporaryDirectory() as scratch:
        scorers = ScorerSet(
            "openai/whisper-small", "en", Options(speaker="resemblyzer", metrics=[], cache=scratch)
        )
        for model in args.models:
            tts, clips = MaskGCT.from_pretrained(model), []
            for seed, text in enumerate(texts):
                path = Path(scratch) / f"{seed}.wav"
                tts.synthesize(text, prompt, prompt_text, seed=seed).save(path)
                clips.append(Clip.open(path))
            voices, transcripts = scorers.voices([*clips, *real]), scorers.transcripts(clips)
            voice = np.mean([voices[clip.content] for clip in real], axis=0)
            cosines = np.array([voices[clip.content] @ voice for clip in clips])
            heard = " ".join(transcripts[clip.content] for clip in clips)
            errors = count_errors(protocol.asked(" ".join(texts)), protocol.heard(heard))
            print(f"{model}: WER {errors.percent:.1f}%")
            print("  Resemblyzer cosine:", shown(weighted_mean(cosines, 1, texts), 3))
            if first is None:
                first = cosines
            else:
                print("  gain:", shown(weighted_mean(cosines - first, 1, texts), 3))


if __name__ == "__main__":
    main()
