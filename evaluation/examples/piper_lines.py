"""Piper for the command adapter: it loads once, and speaks each line of JSON that it is given.

Piper has one fixed voice, so it ignores the prompt. Its noise cannot be seeded.
"""

import argparse
import json
import sys
import wave

from piper import PiperVoice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice", help="an .onnx file, with its .onnx.json beside it")
    voice = PiperVoice.load(parser.parse_args().voice)
    for request in map(json.loads, sys.stdin):
        with wave.open(request["out"], "wb") as file:
            voice.synthesize_wav(request["text"], file)
        print(request["out"], flush=True)


if __name__ == "__main__":
    main()
