"""Random weights in each peer's own layout. Run under that peer's Python, in an empty folder.

python stand_in_peers.py f5-tts
python stand_in_peers.py amphion-valle CHECKOUT
"""

import json
import sys

import torch


def f5_tts():
    from importlib.resources import files

    import yaml
    from f5_tts.model import CFM, DiT
    from f5_tts.model.utils import get_tokenizer
    from safetensors.torch import save_file
    from vocos import Vocos

    package = files("f5_tts")
    config = yaml.safe_load((package / "configs/F5TTS_Small.yaml").read_text())["model"]
    _, count = get_tokenizer(str(package / "infer/examples/vocab.txt"), "custom")
    model = CFM(transformer=DiT(**config["arch"], text_num_embeds=count, mel_dim=100))
    save_file({"ema_model." + k: v for k, v in model.state_dict().items()}, "f5.safetensors")
    small = {"input_channels": 100, "dim": 8, "intermediate_dim": 8, "num_layers": 1}
    parts = {
        "feature_extractor": ("feature_extractors.MelSpectrogramFeatures", {}),
        "backbone": ("models.VocosBackbone", small),
        "head": (
            "heads.ISTFTHead",
            {"dim": 8, "n_fft": 1024, "hop_length": 256, "padding": "center"},
        ),
    }
    with open("config.yaml", "w") as file:
        yaml.dump(
            {k: {"class_path": "vocos." + c, "init_args": a} for k, (c, a) in parts.items()}, file
        )
    torch.save(Vocos.from_hparams("config.yaml").state_dict(), "pytorch_model.bin")


def amphion_valle(checkout):
    sys.path.insert(0, checkout)
    from models.codec.speechtokenizer.model import SpeechTokenizer
    from models.tts.valle_v2.valle_ar import ValleAR
    from models.tts.valle_v2.valle_nar import ValleNAR

    marks = [
        "pad_token",
        *(f"{end}_{part}" for part in ("target", "phone", "prompt") for end in ("bos", "eos")),
    ]
    sizes = {"phone_vocab_size": 300, "target_vocab_size": 1024, "num_hidden_layers": 16}
    sizes |= {f"{mark}_id": number for number, mark in enumerate(marks, 1324)}
    for network, file in (
        (ValleAR, "valle_ar_mls_196000.bin"),
        (ValleNAR, "valle_nar_mls_164000.bin"),
    ):
        tensors = network(**sizes).state_dict()
        for name in (name for name in tensors if "lm_head" in name):
            tensors[name][1024:] = 0  # a trained one draws no phones
        torch.save(tensors, file)
    config = {"n_filters": 4, "dimension": 16, "semantic_dimension": 16, "strides": [8, 5, 4, 2]}
    config |= {"lstm_layers": 1, "bidirectional": True, "dilation_base": 2, "activation": "ELU"}
    config |= {"residual_kernel_size": 3, "n_residual_layers": 1}
    config |= {"sample_rate": 16_000, "n_q": 8, "codebook_size": 1024}
    with open("config.json", "w") as file:
        json.dump(config, file)
    codec = SpeechTokenizer(config).state_dict()
    for name, tensor in codec.items():
        if name.endswith("_codebook.embed"):
            tensor.normal_()
        elif name.endswith("inited"):
            tensor.fill_(1)
    torch.save(codec, "SpeechTokenizer.pt")


if __name__ == "__main__":
    torch.manual_seed(0)
    {"f5-tts": f5_tts, "amphion-valle": amphion_valle}[sys.argv[1]](*sys.argv[2:])
