"""Gather the trained parts, and a pretrained model's others, into one checkpoint folder."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch

from maskgct_plugin.checkpoints import published
from maskgct_plugin.checkpoints.checkpoint import CONFIG_FILE, Checkpoint
from maskgct_plugin.checkpoints.config import (
    CODEC_PARTS,
    FORMAT_VERSION,
    CheckpointConfig,
    native_file,
)
from maskgct_plugin.checkpoints.loading import build_part
from maskgct_plugin.checkpoints.weights import save_weights
from maskgct_plugin.data.dump import read_stored
from maskgct_plugin.data.parts import TRAINED_FILE, CodecsFolder, fill, pretrained_part, read_yaml
from maskgct_plugin.data.transcripts import VOCABULARY_FILE
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.espnet.stages.arguments import dump_parser
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.sampling.autoregressive import SAMPLED
from maskgct_plugin.sampling.presets import Presets


def _trained_config(folder: Path, expected: dict[str, str]) -> dict[str, Any]:
    trained = read_stored(folder / TRAINED_FILE)
    for name, value in expected.items():
        if trained.get(name, value) != value:
            raise MaskGCTError(f"{folder} was trained with other {name} than there is now")
    return trained["config"]


def main() -> None:
    parser = dump_parser(__doc__)
    parser.add_argument(
        "--exp", type=Path, required=True, help="holds text/ and each part's folder"
    )
    parser.add_argument("--parts", nargs="+", required=True, help="those trained there")
    parser.add_argument("--pretrained")
    parser.add_argument(
        "--inference_config", type=Path, help="default: the pretrained or published model's"
    )
    parser.add_argument("--dtype", choices=("float32", "float16"), default="float32")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    codecs, text = CodecsFolder.of(args.dump), args.exp / "text"
    if codecs.pretrained != args.pretrained:
        raise MaskGCTError(f"the codecs in {codecs.folder} are not those of this --pretrained")
    pretrained = Checkpoint.open(args.pretrained) if args.pretrained else None
    if pretrained and Path(pretrained.source).resolve() == args.out.resolve():
        raise MaskGCTError(f"the export would overwrite {args.pretrained}: choose another --tag")
    values = (
        pretrained.config.model_dump()
        if pretrained
        else published.decoding(codecs.config.acoustic_codec.levels)
    )
    values |= {"format_version": FORMAT_VERSION, **codecs.config.model_dump()}
    if args.inference_config:
        values |= read_yaml(args.inference_config) or {}

    expected = {"codecs": codecs.stamp(), "vocabulary": fingerprint(text / VOCABULARY_FILE)}
    s2a = dict(enumerate(values.get("s2a", ())))
    for part in args.parts:
        config = _trained_config(args.exp / part, expected)
        if part.startswith("s2a_"):
            s2a[int(part.removeprefix("s2a_"))] = config
        else:
            values[part] = config
    values["s2a"] = [s2a[index] for index in sorted(s2a)]
    if "t2s" in args.parts or not pretrained:  # else no network has learned the new tokens
        values["vocabulary"] = read_stored(text / VOCABULARY_FILE)
    checkpoint = CheckpointConfig.parse(values, "the model to export")
    if checkpoint.t2s.autoregressive:  # for which a schedule of several steps has no meaning
        presets = {
            name: its.model_copy(update={"t2s": SAMPLED}) if its.t2s.steps > 1 else its
            for name, its in checkpoint.presets
        }
        checkpoint = checkpoint.model_copy(update={"presets": Presets(**presets)})

    folders = {part: args.exp / part for part in args.parts}
    folders |= dict.fromkeys(CODEC_PARTS, codecs.folder)
    if "duration" in args.parts:
        folders["aligner"] = text
    _write(checkpoint, folders, pretrained, getattr(torch, args.dtype), args.out)


def _write(
    config: CheckpointConfig,
    folders: dict[str, Path],
    pretrained: Checkpoint | None,
    dtype: torch.dtype,
    out: Path,
) -> None:
    """Nothing in an older export is replaced until every new file is whole."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out) as name:
            scratch = Path(name)
            for part in config.parts:
                with torch.device("meta"):
                    module = build_part(config, part)
                if part in folders:
                    fill(module, folders[part], part)
                elif pretrained:
                    module.load_state_dict(
                        pretrained_part(pretrained, part).state_dict(), assign=True
                    )
                else:
                    raise MaskGCTError(f"the model to export needs {part}, which was not trained")
                is_network = part not in (*CODEC_PARTS, "aligner")
                save_weights(
                    module, scratch / native_file(part), dtype if is_network else torch.float32
                )
            config.write(scratch / CONFIG_FILE)
            for file in list(scratch.iterdir()):
                shutil.move(file, out / file.name)
    except OSError as error:
        raise MaskGCTError(f"cannot write {out}: {first_line(error)}") from error
