"""A server's memory over rounds of 16 clients at once, half of them with bad requests. Linux."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

PROMPT = Path(__file__).parents[1] / "demo" / "prompt.flac"
WORDS = Path(__file__).with_name("sentences.txt").read_text("utf-8").split()
BAD = ("", "Привет", "a" * 5000, "a" * 5_000_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()

    maskgct, model = [sys.executable, "-m", "maskgct_plugin"], ["--model", args.model]
    with tempfile.TemporaryDirectory() as folder:
        voice = [str(PROMPT), "--prompt-text", PROMPT.with_suffix(".txt").read_text().strip()]
        out = ["--out", f"{folder}/a.safetensors"]
        subprocess.run([*maskgct, "voice", *voice, *model, *out], check=True, capture_output=True)
        serve = [*maskgct, "serve", *model, "--voices", folder, "--port", "0", "--preset", "fast"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            url = f"{server.stdout.readline().split()[4]}/v1/audio/speech"

            def ask(text: str) -> int:
                body = {"input": text, "voice": "a"}
                return httpx.post(url, json=body, timeout=None, trust_env=False).status_code

            try:
                for number in range(args.rounds):
                    good = [" ".join(WORDS[(8 * number + n) % 170 :][: 1 + n]) for n in range(8)]
                    with ThreadPoolExecutor(16) as pool:
                        statuses = Counter(pool.map(ask, [*good, *BAD, *BAD]))
                    pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
                    print(f"Round {number + 1}: {dict(statuses)}, {pages * 4096 / 1e9:.3f} GB")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
