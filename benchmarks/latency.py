"""How long a user waits: for the command's file, and for the first audio of a stream."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from maskgct_plugin import MaskGCT

PROMPT = Path(__file__).parents[1] / "demo" / "prompt.flac"
SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
# The command, ended where a transformer first attends.
UNTIL_FIRST_STEP = """
import gc, os, runpy
gc.set_threshold(100_000)
import torch
torch.nn.functional.scaled_dot_product_attention = lambda *_, **__: os._exit(0)
runpy.run_module("maskgct_plugin", run_name="__main__")
"""


def median_seconds(work: Callable[[str], object], texts: list[str]) -> str:
    seconds = []
    for text in texts:
        start = time.perf_counter()
        work(text)
        seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--start-only", action="store_true", help="for a large model on a CPU")
    args, said = parser.parse_args(), PROMPT.with_suffix(".txt").read_text().strip()
    model, prompt = args.model, ["--prompt", str(PROMPT), "--prompt-text", said]

    with tempfile.TemporaryDirectory() as folder:

        def run(*words: str) -> None:
            subprocess.run(
                [sys.executable, *words, "--model", model], check=True, capture_output=True
            )

        def report(what: str, start: list[str], *more: str) -> None:
            command = [*start, "synthesize", "--out", f"{folder}/a.wav", *more, "--text"]
            print(f"{what}:", median_seconds(lambda text: run(*command, text), SENTENCES[:3]))

        module, saved = ["-m", "maskgct_plugin"], ["--voice", f"{folder}/voice.safetensors"]
        run(*module, "voice", *prompt, "--out", saved[1])
        if args.start_only:
            for preset in ("fast", "studio"):
                what = f"Command start to first step, {preset}"
                report(what, ["-c", UNTIL_FIRST_STEP], *saved, "--preset", preset)
            return
        report("Command start to finished file", module, *prompt)
        report("The same with a saved voice", module, *saved)

    tts = MaskGCT.from_pretrained(model)
    voice, texts = tts.voice(PROMPT, said), [" ".join(SENTENCES[n:]) for n in range(5)]
    for preset in ("studio", "fast"):

        def first(text: str, preset: str = preset) -> None:
            next(tts.stream(text, voice=voice, preset=preset))

        print(f"First audio from stream, {preset}:", median_seconds(first, texts))


if __name__ == "__main__":
    main()
