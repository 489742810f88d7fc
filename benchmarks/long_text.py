"""A long text against its sentences said one by one, and against ten times as much text."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from usage import wait_for

from maskgct_eval.clips import Clip
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.scorers.asr import open_asr
from maskgct_eval.scorers.base import Runtime
from maskgct_eval.testset import TestSet
from maskgct_plugin import MaskGCT, Speech

WORDS = 600


def command(text: str, voice: Path, out: Path, options: list[str]) -> tuple[float, float]:
    """Its processor seconds, and its peak memory in GB."""
    out.with_suffix(".txt").write_text(text, encoding="utf-8")
    words = ["-m", "maskgct_plugin", "synthesize", "--voice", str(voice), "--out", str(out)]
    process = subprocess.Popen(
        [sys.executable, *words, "--text-file", out.with_suffix(".txt"), *options]
    )
    usage = wait_for(process.pid)
    assert usage.status == 0
    return usage.processor_seconds, usage.peak_gigabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="its texts are joined, and its first prompt speaks")
    parser.add_argument("--model", default="nano")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--asr", default="openai/whisper-small")
    args = parser.parse_args()

    items = TestSet.read(args.list).items
    # Whole sentences alone: the list also has scraps of quotations.
    sentences = [
        i.text for i in items if i.text[0].isupper() and i.text[-1] == "." and '"' not in i.text
    ]
    sentences *= 1 + 10 * WORDS // len(" ".join(sentences).split())

    def opening(words: int) -> list[str]:
        counts = torch.tensor([len(sentence.split()) for sentence in sentences]).cumsum(0)
        return sentences[: int((counts < words).sum()) + 1]

    short, options = opening(WORDS), ["--model", args.model, "--preset", args.preset, "--seed", "0"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, voice = Path(scratch), Path(scratch) / "voice.safetensors"
        saving = ["voice", str(items[0].prompt), "--prompt-text", str(items[0].prompt_text)]
        subprocess.run(
            [sys.executable, "-m", "maskgct_plugin", *saving, *options[:2], "--out", voice],
            check=True,
        )
        for name, texts in (("whole", short), ("tenfold", opening(10 * WORDS))):
            seconds, peak = command(" ".join(texts), voice, folder / f"{name}.wav", options)
            print(f"{len(' '.join(texts).split())} words: {seconds:.0f} s, {peak:.2f} GB at peak")

        # With other seeds, since the same seed would give the very same audio.
        tts = MaskGCT.from_pretrained(args.model)
        apart = [tts.synthesize(text, voice=voice, seed=1, preset=args.preset) for text in short]
        Speech.concatenate(apart).save(folder / "apart.wav")
        clips = {name: Clip.open(folder / f"{name}.wav") for name in ("whole", "apart")}
        heard = open_asr(args.asr, "en").answers(clips.values(), Runtime(folder))
        protocol = choose_protocol("normalized", "", "en")
        for name, clip in clips.items():
            errors = count_errors(
                protocol.asked(" ".join(short)), protocol.heard(heard[clip.content])
            )
            print(f"WER, said {name}: {errors.percent:.1f}%")


if __name__ == "__main__":
    main()
