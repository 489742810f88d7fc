"""Checkpoints that hold a wav2vec 2.0 or WavLM under fairseq's names, for `transformers`."""

import re
from pathlib import Path

from torch import Tensor, nn

from maskgct_plugin.errors import MaskGCTError

_RENAMES = (
    (r"(conv_layers\.\d+)\.0\.", r"\1.conv."),
    (r"(conv_layers\.\d+)\.2\.(1\.)?", r"\1.layer_norm."),
    (r"^layer_norm\.", "feature_projection.layer_norm."),
    (r"^post_extract_proj\.", "feature_projection.projection."),
    (r"^mask_emb$", "masked_spec_embed"),
    (r"pos_conv\.0\.", "pos_conv_embed.conv."),
    (r"weight_g$", "parametrizations.weight.original0"),
    (r"weight_v$", "parametrizations.weight.original1"),
    (r"self_attn_layer_norm\.", "layer_norm."),
    (r"self_attn\.", "attention."),
    (r"grep_linear\.", "gru_rel_pos_linear."),
    (r"grep_a$", "gru_rel_pos_const"),
    (r"relative_attention_bias\.", "rel_attn_embed."),
    (r"fc1\.", "feed_forward.intermediate_dense."),
    (r"fc2\.", "feed_forward.output_dense."),
)


def load_strictly(module: nn.Module, tensors: dict[str, Tensor], prefix: str, path: Path) -> None:
    """The tensors under `prefix` go to `module.backbone`. It may be on the meta device."""
    state, stored_as = {}, {}
    for stored, tensor in tensors.items():
        name = stored
        if name.startswith(prefix):
            name = name.removeprefix(prefix)
            for pattern, replacement in _RENAMES:
                name = re.sub(pattern, replacement, name)
            name = f"backbone.{name}"
        state[name], stored_as[name] = tensor, stored
    wanted = module.state_dict()
    faults = [f"it lacks {name}" for name in wanted if name not in state]
    for name, tensor in state.items():
        if name not in wanted:
            faults.append(f"it has an unexpected tensor, {stored_as[name]}")
        elif getattr(tensor, "shape", None) != wanted[name].shape:
            faults.append(f"{stored_as[name]} is not of shape {tuple(wanted[name].shape)}")
    if faults:
        raise MaskGCTError(f"{path} is not the model that was asked for: {faults[0]}")
    module.load_state_dict(state, assign=True)
    module.float().eval()
