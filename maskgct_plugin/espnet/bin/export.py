"""Gather the trained parts into a checkpoint folder that `from_pretrained` reads."""

import argparse
import json
import tempfile
from pathlib import Path

import torch
from torch import nn

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.dump import read_codecs_config, read_yaml
from maskgct_plugin.files import write_text
from maskgct_plugin.models.s2a import S2A
from maskgct_plugin.models.t2s import T2S
from maskgct_plugin.runtime.checkpoint import CONFIG_FILE
from maskgct_plugin.runtime.config import FORMAT_VERSION, CheckpointConfig
from maskgct_plugin.runtime.networks import Codecs
from maskgct_plugin.runtime.origin import native_file
from maskgct_plugin.runtime.weights import save_weights


def _trained(network: nn.Module, path: Path) -> nn.Module:
    if not path.is_file():
        raise MaskGCTError(f"{path} does not exist; has that model been trained?")
    state = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict({key.removeprefix("network."): value for key, value in state.items()})
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--codecs_config", type=Path, required=True)
    parser.add_argument("--inference_config", type=Path, required=True)
    parser.add_argument("--codecs", type=Path, required=True)
    parser.add_argument("--timing", type=Path, required=True)
    parser.add_argument("--t2s", type=Path, required=True, help="a .pth beside its config.yaml")
    parser.add_argument("--s2a", type=Path, required=True, help="likewise")
    parser.add_argument("--dtype", choices=("float32", "float16"), default="float32")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    codecs_config = read_codecs_config(args.codecs_config)
    t2s, s2a = (read_yaml(path.with_name("config.yaml")) for path in (args.t2s, args.s2a))
    config = CheckpointConfig.parse(
        {
            "format_version": FORMAT_VERSION,
            **codecs_config.model_dump(),
            **read_yaml(args.inference_config),
            "t2s": t2s["network_conf"],
            "s2a": [s2a["network_conf"]],
            "tokens": t2s["token_list"],
            "timing": json.loads(args.timing.read_bytes()),
        },
        f"the model, with {args.inference_config},",
    )
    codecs = vars(Codecs.load(codecs_config, args.codecs, torch.device("cpu")))
    generators = {
        "t2s": _trained(T2S(config.t2s), args.t2s),
        "s2a_0": _trained(S2A(config.s2a[0]), args.s2a),
    }

    # Nothing in an older export is replaced until every new file is whole.
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.out) as name:
        scratch = Path(name)
        for part, module in {**codecs, **generators}.items():
            dtype = getattr(torch, args.dtype) if part in generators else torch.float32
            save_weights(module, scratch / native_file(part), dtype)
        write_text(scratch / CONFIG_FILE, config.model_dump_json(indent=1) + "\n")
        for file in list(scratch.iterdir()):
            file.replace(args.out / file.name)


if __name__ == "__main__":
    run(main)
