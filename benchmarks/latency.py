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
    model, said = parser.parse_args().model, PROMPT.with_suffix(".txt").read_text().strip()

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "maskgct_plugin", "synthesize", "--model", model]
        command += ["--prompt", str(PROMPT), "--prompt-text", said, "--out", f"{folder}/a.wav"]

        def run(text: str) -> None:
            subprocess.run([*command, "--text", text], check=True, capture_output=True)

        print("Command start to finished file:", median_seconds(run, SENTENCES[:3]))

    tts = MaskGCT.from_pretrained(model)
    voice, texts = tts.voice(PROMPT, said), [" ".join(SENTENCES[n:]) for n in range(5)]
    for preset in ("studio", "fast"):

        def first(text: str, preset: str = preset) -> None:
            next(tts.stream(text, voice=voice, preset=preset))

        print(f"First audio from stream, {preset}:", median_seconds(first, texts))


if __name__ == "__main__":
    main()
