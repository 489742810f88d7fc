"""Running the recipes in tests, and small corpora laid out like the real ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CHAPTERS = ("19/198", "163/122947", "32/21631")
BRIEFLY = "--max_epoch 1 --num_iters_per_epoch 5 --batch_size 2 --num_att_plot 1"


def environment(**more):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **more}


def run(recipe, folder, *arguments, status=0):
    command = [ROOT / "egs" / recipe / "tts1" / "run.sh", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def short_clips(shared, count=3):
    """(id, audio, transcript) of the shortest utterances of three speakers."""
    clips = []
    for chapter in CHAPTERS:
        folder = shared / "data/LibriSpeech/train-clean-5" / chapter
        (transcript,) = folder.glob("*.trans.txt")
        lines = sorted(transcript.read_text().splitlines(), key=len)[:count]
        clips += [(k, folder / f"{k}.opus", text) for k, text in (s.split(" ", 1) for s in lines)]
    return sorted(clips)


def write_librispeech(part, clips):
    for key, audio, text in clips:
        speaker, chapter, _ = key.split("-")
        (folder := part / speaker / chapter).mkdir(parents=True, exist_ok=True)
        shutil.copy(audio, folder)
        with (folder / f"{speaker}-{chapter}.trans.txt").open("a") as transcript:
            print(key, text, file=transcript)
