"""A server's latency, and its memory over rounds of 16 clients, half with bad requests. Linux."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import httpx

PROMPT = Path(__file__).parents[1] / "demo" / "prompt.flac"
SENTENCES = Path(__file__).with_name("sentences.txt")
WORDS = SENTENCES.read_text("utf-8").split()
_DROPPED_SECONDS = 2  # by when nano has ended the sentence in hand of a client that has gone
BAD = ("", "Привет", "a" * 5000, "a" * 5_000_000)


def latency(url: str, sentences: list[str]) -> None:
    """Each text is some 30 s long, and begins at another sentence."""
    firsts, shorts = [], []
    with httpx.Client(timeout=None, trust_env=False) as client:
        for start in range(16):
            text = " ".join(" ".join(sentences[start:] + sentences).split()[:85])
            began = time.perf_counter()
            with client.stream("POST", url, json={"input": text}) as answer:
                next(answer.iter_bytes())
                firsts.append(time.perf_counter() - began)
            time.sleep(_DROPPED_SECONDS)
            long = HTTPConnection(urlsplit(url).netloc)
            long.request("POST", urlsplit(url).path, json.dumps({"input": text}))
            time.sleep(0.05 + 0.05 * start)
            began = time.perf_counter()
            client.post(url, json={"input": "Good morning to you."}).raise_for_status()
            shorts.append(time.perf_counter() - began)
            long.close()
            time.sleep(_DROPPED_SECONDS)
    for name, times in (("First audio", firsts), ("A short request after a long one", shorts)):
        print(f"{name}: median {median(times):.2f} s, most {max(times):.2f} s, of {len(times)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="nano")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--preset", default="studio")
    parser.add_argument("--sentences", type=Path, default=SENTENCES, help="one a line")
    args = parser.parse_args()

    maskgct, model = [sys.executable, "-m", "maskgct_plugin"], ["--model", args.model]
    with tempfile.TemporaryDirectory() as folder:
        voice = [str(PROMPT), "--prompt-text", PROMPT.with_suffix(".txt").read_text().strip()]
        out = ["--out", f"{folder}/a.safetensors"]
        subprocess.run([*maskgct, "voice", *voice, *model, *out], check=True, capture_output=True)
        serve = [
            *maskgct,
            "serve",
            *model,
            "--voices",
            folder,
            "--port",
            "0",
            "--preset",
            args.preset,
        ]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            url = f"{server.stdout.readline().split()[4]}/v1/audio/speech"

            def ask(text: str) -> int:
                body = {"input": text, "voice": "a"}
                return httpx.post(url, json=body, timeout=None, trust_env=False).status_code

            try:
                latency(url, args.sentences.read_text("utf-8").splitlines())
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
