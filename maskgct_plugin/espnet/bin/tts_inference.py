"""Decode with the options and the data of `espnet2.bin.tts_inference`.

The data are `text`, `speech`, which is the prompt, and optionally its transcript, `prompt_text`.
"""

import argparse
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import kaldiio
from espnet2.bin import tts_inference
from espnet2.tasks.tts import TTSTask

from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, PRECISIONS, PRESETS
from maskgct_plugin.errors import MaskGCTError, SomeFailedError
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.packs import is_our_pack, unpacked
from maskgct_plugin.files import check_apart
from maskgct_plugin.formats.any_list import cut_audio_folder, whole_files
from maskgct_plugin.formats.kaldi import read_table
from maskgct_plugin.formats.lists import Item, with_sound_ids
from maskgct_plugin.formats.wav_scp import audio_files
from maskgct_plugin.runtime.device import choose_device
from maskgct_plugin.tts import MaskGCT

log = logging.getLogger(__name__)

_TOGETHER = 32
_TYPES = {"text": ("text",), "speech": ("sound", "kaldi_ark"), "prompt_text": ("text",)}
_OF_OTHER_MODELS = {
    "maxlenratio minlenratio threshold": "lengths are estimated; see --speed_control_alpha",
    "use_att_constraint backward_window forward_window use_teacher_forcing": "leave it out",
    "noise_scale noise_scale_dur": "use --set t2s.temperature=T",
    "vocoder_config vocoder_file vocoder_tag": "the model has its own decoder",
    "dtype": "use --precision",
}


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = tts_inference.get_parser()
    parser.description, add = __doc__, parser.add_argument_group("MaskGCT").add_argument
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="Change the preset")
    add("--precision", choices=PRECISIONS, default="auto")
    add("--language", default=DEFAULT_LANGUAGE)
    args = parser.parse_args(argv)
    for names, advice in _OF_OTHER_MODELS.items():
        for name in names.split():
            if getattr(args, name) != parser.get_default(name):
                raise MaskGCTError(f"--{name} has no meaning for MaskGCT: {advice}")
    if args.ngpu > 1 or not args.speed_control_alpha > 0:
        raise MaskGCTError("--ngpu must be 0 or 1, and --speed_control_alpha above 0")
    return args


def _streams(args: argparse.Namespace) -> dict[str, Mapping[str, Any]]:
    streams: dict[str, Mapping[str, Any]] = {}
    for path, name, kind in args.data_path_and_name_and_type:
        if kind not in _TYPES.get(name, ()):
            known = ", ".join(f"{own},{types[0]}" for own, types in _TYPES.items())
            raise MaskGCTError(f"cannot use the data {name},{kind}; choose from {known}")
        if kind == "sound":
            streams[name] = whole_files(audio_files(Path(path), None, cut_audio_folder()), path)
        else:
            streams[name] = (
                kaldiio.load_scp(path) if kind == "kaldi_ark" else read_table(Path(path))
            )
    if not streams.keys() >= {"text", "speech"}:
        raise MaskGCTError("give FILE,text,text and the prompts, as FILE,speech,sound")
    return streams


def _load(args: argparse.Namespace) -> MaskGCT:
    device, files = choose_device("cuda" if args.ngpu else "cpu"), vars(args)
    if is_our_pack(args.model_tag):
        files = unpacked(Path(args.model_tag))
    elif args.model_tag:
        return MaskGCT.from_pretrained(args.model_tag, device=device, precision=args.precision)
    if not files["model_file"]:
        raise MaskGCTError("give --model_tag, or --train_config and --model_file")
    model, _ = TTSTask.build_model_from_file(
        files["train_config"], files["model_file"], str(device)
    )
    return model.tts.model(args.precision)


def main(argv: list[str] | None = None) -> None:
    args = _parse(argv)
    streams = _streams(args)
    keys = list(read_table(Path(args.key_file)) if args.key_file else streams["text"])
    with_sound_ids(("the data", Item(key, "")) for key in keys)
    for name, stream in streams.items():
        if absent := [key for key in keys if key not in stream]:
            raise MaskGCTError(f"the data {name} lacks {absent[0]}")
    outputs = {key: Path(args.output_dir, "wav", f"{key}.wav") for key in keys}
    if isinstance(prompts := streams["speech"], dict):
        check_apart(outputs.values(), [("a prompt", path) for path in prompts.values()])

    tts, failed = _load(args), []
    options: Any = {"seed": args.seed, "speed": 1 / args.speed_control_alpha}
    options |= {
        "language": args.language,
        "preset": tts.preset(args.preset).with_settings(args.set),
    }
    for first in range(0, len(keys), _TOGETHER):
        prepared = {}
        for key in keys[first : first + _TOGETHER]:
            # An archive gives the rate first.
            prompt = audio if isinstance(audio := prompts[key], Path) else audio[::-1]
            prompt_text = streams.get("prompt_text", {}).get(key)
            try:
                prepared[key] = tts.prepare(streams["text"][key], prompt, prompt_text, **options)
            except MaskGCTError as error:
                log.warning("%s: failed: %s", key, error)
                failed.append(key)
                outputs[key].unlink(missing_ok=True)
        for key, speech in zip(prepared, tts.synthesize_batch([*prepared.values()]), strict=True):
            speech.save(outputs[key])
    log.info("Wrote %d of %d items to %s/wav", len(keys) - len(failed), len(keys), args.output_dir)
    if failed:
        raise SomeFailedError(f"{len(failed)} items failed, the first: {failed[0]}")


if __name__ == "__main__":
    run(main)
