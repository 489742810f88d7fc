"""Resident memory over many calls, each with a new prompt and a new length."""

import argparse
import resource
import warnings
from pathlib import Path

import numpy as np

from maskgct_plugin import MaskGCT, MaskGCTWarning
from maskgct_plugin.synthesis.prompt import read_prompt

PROMPT = Path(__file__).parents[1] / "demo" / "prompt.flac"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--calls", type=int, default=300)
    args = parser.parse_args()

    warnings.simplefilter("ignore", MaskGCTWarning)
    tts, whole = MaskGCT.from_pretrained(args.model), read_prompt(PROMPT)
    generator = np.random.default_rng(0)
    for call in range(1, args.calls + 1):
        prompt = whole.samples[: round(generator.uniform(1, 2.5) * whole.rate)], whole.rate
        duration = generator.uniform(0.6, 2.5)
        tts.synthesize("Good day.", prompt, "Some few words.", duration=duration, preset="fast")
        if call % (args.calls // 6 or 1) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
            print(f"After {call} calls: {peak:.2f} GB at peak", flush=True)


if __name__ == "__main__":
    main()
