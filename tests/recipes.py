"""Running the recipes in tests, and small corpora laid out like the real ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import soundfile

ROOT = Path(__file__).parents[1]
# Each chapter's speaker is the demo's voice, played at this speed.
CHAPTERS = {"163-122947": 0.7, "19-198": 1.0, "32-21631": 0.85}
TEXTS = (
    "they sold the old house at the end of the street",
    "in the morning the wind fell and the sun came out",
    "he read the letter twice and put it away",
    "we walked home in the rain",
    "the end of the road was near",
    "she opened the window to let in the light",
    "bring me a glass of water",
    "the children ran down to the river",
    "it was late in the evening when we came back",
)
BRIEFLY = "--max_epoch 1 --num_iters_per_epoch 5 --batch_size 2 --num_att_plot 1"


def environment(**more):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "MASKGCT_VENV": sys.prefix, **more}


def run(recipe, folder, *arguments, status=0):
    """`recipe` is a name in egs/, or a copy's folder."""
    home = recipe if isinstance(recipe, Path) else ROOT / "egs" / recipe / "tts1"
    command = [home / "run.sh", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def synthesize_clips(tts, prompt, folder):
    clips, texts, (samples, rate) = [], iter(TEXTS), soundfile.read(prompt[0])
    for chapter, speed in CHAPTERS.items():
        voice = tts.voice((samples, round(rate * speed)), prompt[1])
        for number in range(3):
            path, text = folder / f"{chapter}-{number:04}.flac", next(texts)
            speech = tts.synthesize(f"{text}.", voice=voice, seed=0)
            soundfile.write(path, speech.audio, speech.sample_rate)  # with no tag, as a recording
            clips.append((path.stem, path, text.upper()))
    return clips


def write_librispeech(part, clips):
    for key, audio, text in clips:
        speaker, chapter, _ = key.split("-")
        (folder := part / speaker / chapter).mkdir(parents=True, exist_ok=True)
        shutil.copy(audio, folder)
        with (folder / f"{speaker}-{chapter}.trans.txt").open("a") as transcript:
            print(key, text, file=transcript)
