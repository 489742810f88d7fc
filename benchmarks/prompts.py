"""One prompt as it may be saved, padded or turned down: the speech's length, WER and similarity."""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
import soundfile

from maskgct_eval.clips import Clip
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.scorer_set import Options, ScorerSet
from maskgct_plugin import MaskGCT

SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()


def write_forms(prompt: Clip, folder: Path) -> dict[str, Path]:
    recording, rate = prompt.read(), 44_100
    samples, paths = recording.at_rate(rate), {}
    forms = dict.fromkeys(
        ["WAV.wav", "FLAC.flac", "MP3.mp3", "Ogg.ogg"], np.stack([samples] * 2, 1)
    )
    forms |= {"Padded.wav": np.pad(samples, (3 * rate, 5 * rate)), "Quieter.wav": samples / 10**1.5}
    for name, wave in forms.items():
        soundfile.write(folder / name, wave, rate)
        paths[name] = folder / name
    with av.open(paths.setdefault("M4A.m4a", folder / "M4A.m4a"), "w") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", type=Path)
    parser.add_argument("prompt_text")
    parser.add_argument("--model", default="nano")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--asr", default="openai/whisper-small")
    args = parser.parse_args()

    tts, original = MaskGCT.from_pretrained(args.model), Clip.open(args.prompt)
    protocol, text = choose_protocol("normalized", "", "en"), " ".join(SENTENCES)
    print("| Prompt | Seconds | WER % | Resemblyzer cosine |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        scorers, out = (
            ScorerSet(args.asr, "en", Options(speaker="resemblyzer", metrics=[], cache=scratch)),
            Path(scratch) / "out.wav",
        )
        for path in write_forms(original, Path(scratch)).values():
            tts.synthesize(text, path, args.prompt_text, seed=0, preset=args.preset).save(out)
            clip = Clip.open(out)
            voices, transcripts = scorers.voices([clip, original]), scorers.transcripts([clip])
            errors = count_errors(protocol.asked(text), protocol.heard(transcripts[clip.content]))
            cosine = voices[clip.content] @ voices[original.content]
            print(f"| {path.stem} | {clip.seconds:.1f} | {errors.percent:.1f} | {cosine:.3f} |")


if __name__ == "__main__":
    main()
