"""How near each model comes to one voice, on sentences that none was trained on."""

import argparse
from pathlib import Path

import jiwer
import numpy as np
from quality import MAX_SECONDS, embed, transcribe, with_interval, words

from maskgct_plugin import MaskGCT, Request
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.synthesis.lists import read_list


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held_out", type=Path, help="data/dev/meta.lst of egs/custom")
    parser.add_argument("sentences", type=Path, help="one a line")
    parser.add_argument("models", nargs="+", help="each later one is compared with the first")
    args = parser.parse_args()

    items, texts = read_list(args.held_out), args.sentences.read_text("utf-8").splitlines()
    real = embed([Recording.read(item.reference, MAX_SECONDS) for item in items if item.reference])
    prompt, prompt_text = items[0].prompt, items[0].prompt_text
    assert prompt and prompt_text
    each, first = (np.ones(len(texts)), np.arange(len(texts))), None
    for model in args.models:
        tts = MaskGCT.from_pretrained(model)
        voice = tts.voice(prompt, prompt_text)
        speeches = tts.synthesize_batch([Request(t, voice, seed=n) for n, t in enumerate(texts)])
        clips = [Recording(speech.audio, speech.sample_rate) for speech in speeches]
        cosines = (embed(clips) @ real.T).mean(1)
        wer = jiwer.wer(list(map(words, texts)), list(map(words, transcribe(clips))))
        print(f"{model}: WER {100 * wer:.1f}%")
        print("  Resemblyzer cosine to held-out recordings:", with_interval(cosines, *each, 3))
        if first is None:
            first = cosines
        else:
            print("  gain:", with_interval(cosines - first, *each, 3))


if __name__ == "__main__":
    main()
