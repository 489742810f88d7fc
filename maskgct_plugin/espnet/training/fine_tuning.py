"""Going on from a trained network: more tokens, and LoRA."""

import torch
from torch import Tensor, nn

from maskgct_plugin.models.duration import DurationModel
from maskgct_plugin.models.t2s import T2S

_LORA_TARGETS = ["qkv", "out", "gate_up", "down"]


@torch.no_grad()
def extend_phones(network: T2S | DurationModel, old_tokens: int, tokens: int) -> None:
    """Old ids keep their rows. A new one starts near the mean of those, in any unused row."""
    rows = network.phone_embedding.weight
    spread, mean = torch.std_mean(rows[:old_tokens], dim=0)
    new_rows = mean + 0.3 * spread * torch.randn(tokens - old_tokens, rows.shape[1])
    table = torch.cat([rows[:old_tokens], new_rows, rows[tokens:]])
    network.phone_embedding = nn.Embedding.from_pretrained(table, freeze=False)
    network.config = network.config.model_copy(update={"phones": len(table)})


def add_lora(network: nn.Module, rank: int, old_tokens: int) -> None:
    """Freeze everything but low-rank terms in the blocks, and the rows of new tokens."""
    import peft  # takes seconds

    config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=_LORA_TARGETS)
    peft.inject_adapter_in_model(config, network)
    if isinstance(network, T2S | DurationModel):

        def new_rows_only(gradient: Tensor) -> Tensor:
            return torch.cat([torch.zeros_like(gradient[:old_tokens]), gradient[old_tokens:]])

        network.phone_embedding.weight.requires_grad_(True).register_hook(new_rows_only)


def merge_lora(network: nn.Module) -> nn.Module:
    """Fold any low-rank terms into plain layers, which then cost nothing at synthesis."""
    for name, module in list(network.named_modules()):
        if name.rpartition(".")[2] in _LORA_TARGETS and not isinstance(module, nn.Linear):
            module.merge(safe_merge=True)
            network.set_submodule(name, module.get_base_layer())
    return network
