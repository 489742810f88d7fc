"""`tts: maskgct`: a whole checkpoint as one `AbsTTS`, for ESPnet's `Text2Speech`."""

import io
from pathlib import Path
from typing import Any

import torch
import yaml
from espnet2.tts.abs_tts import AbsTTS
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from torch import Tensor, nn

from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.config import CheckpointConfig
from maskgct_plugin.checkpoints.loading import build_part, load_parts
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import atomic_path, write_text
from maskgct_plugin.tts import MaskGCT

# `Text2Speech` tokenizes the text before the model sees it. Tokens that are the text's UTF-8
# bytes lose nothing, so the model can read it with its own front end.
_BYTE_TOKENS = [*(f"<0x{byte:02X}>" for byte in range(256)), "▁", "<unk>"]
_BYTES = [*(bytes([byte]) for byte in range(256)), b" "]


class MaskGCTTTS(AbsTTS):
    fs = SAMPLE_RATE
    use_gst = True  # which makes `Text2Speech` pass `speech` on, as `feats`
    spks = langs = spk_embed_dim = None

    def __init__(self, idim: int, odim: int, checkpoint: dict[str, Any]) -> None:
        super().__init__()
        config = CheckpointConfig.parse(checkpoint, "tts_conf.checkpoint")
        self._checkpoint = Checkpoint("ESPnet's model file", config, is_published_layout=False)
        self.parts = nn.ModuleDict({name: build_part(config, name) for name in config.parts})
        self._is_loaded = False
        self._tts: MaskGCT | None = None
        self._made_for: object = None
        self.register_load_state_dict_post_hook(MaskGCTTTS._check_keys)

    def _check_keys(self, keys: Any) -> None:
        """ESPnet loads with `strict=False`, under which a wrong file loads without a word."""
        if keys.missing_keys:
            raise MaskGCTError(f"the model file lacks {keys.missing_keys[0]}")
        if keys.unexpected_keys:
            raise MaskGCTError(f"the model file has an unexpected key, {keys.unexpected_keys[0]}")
        self._is_loaded, self._tts = True, None

    @property
    def require_vocoder(self) -> bool:
        return False

    def forward(self, *batch: Tensor, **streams: Tensor) -> tuple[Tensor, dict, Tensor]:
        raise MaskGCTError(
            "MaskGCT's networks train one at a time, not through tts_train: "
            "use a recipe, or `python -m maskgct_plugin.espnet.bin.train`"
        )

    def model(self, precision: str = "auto") -> MaskGCT:
        """These weights, where they now lie, with all that makes synthesis fast."""
        if not self._is_loaded:
            raise MaskGCTError("no weights were loaded: give Text2Speech a model_file")
        weight = next(self.parameters())
        if weight.dtype != torch.float32:
            raise MaskGCTError("maskgct needs dtype float32: give a precision in decode_conf")
        if self._tts is None or self._made_for != (weight.device, precision):
            self._tts = MaskGCT(self._checkpoint, weight.device, precision, dict(self.parts))
            self._made_for = weight.device, precision
        return self._tts

    def inference(
        self,
        text: Tensor,
        feats: Tensor,
        prompt_text: str | None = None,
        prompt_fs: int = SAMPLE_RATE,
        use_teacher_forcing: bool = False,
        precision: str = "auto",
        **options: Any,
    ) -> dict[str, Tensor]:
        """`feats` is the prompt's audio. The `options` are those of `MaskGCT.synthesize`."""
        if use_teacher_forcing:
            raise MaskGCTError("maskgct has no teacher forcing")
        if options.get("seed") is None:  # so that `always_fix_seed` holds
            options["seed"] = int(torch.randint(2**32, ()))
        words = b"".join(_BYTES[index] for index in text.tolist()).decode()
        prompt = feats.cpu().numpy(), prompt_fs
        speech = self.model(precision).synthesize(words, prompt, prompt_text, **options)
        return {
            "wav": torch.from_numpy(speech.audio),
            "semantic_tokens": torch.from_numpy(speech.semantic_tokens),
            "acoustic_tokens": torch.from_numpy(speech.acoustic_tokens),
        }


def write_for_espnet(checkpoint: Checkpoint, folder: Path) -> None:
    """Write `config.yaml`, `model.pth` and `bytes.model`, from a checkpoint in either layout."""
    parts = nn.ModuleDict(load_parts(checkpoint, checkpoint.config.parts, torch.device("cpu")))
    with atomic_path(folder / "model.pth") as scratch:
        torch.save(parts.state_dict(prefix="tts.parts."), scratch)
    with atomic_path(folder / "bytes.model") as scratch:
        scratch.write_bytes(_byte_tokenizer())
    config = {
        "tts": "maskgct",
        "tts_conf": {"checkpoint": checkpoint.config.model_dump(mode="json")},
        "odim": 1,  # and so no feature extractor
        "model_conf": {},
        "use_preprocessor": True,
        "token_type": "bpe",
        "bpemodel": str(folder / "bytes.model"),  # as given: packing rewrites only relative paths
        "token_list": _BYTE_TOKENS,
        **dict.fromkeys(["normalize", "non_linguistic_symbols", "cleaner", "g2p"]),
    }
    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False))


def _byte_tokenizer() -> bytes:
    """A SentencePiece model that knows the space, and spells all else in bytes."""
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([" "]),
        model_writer=model,
        model_type="char",
        vocab_size=len(_BYTE_TOKENS),
        byte_fallback=True,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    return SentencePieceProcessor(model_proto=model.getvalue()).serialized_model_proto()
