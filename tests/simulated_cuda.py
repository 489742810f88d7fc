"""Run CUDA code paths with no card: real numbers on the CPU, in storages labelled "cuda".

    with card(), Launches():        # card((7, 5)) is a T4
        MaskGCT.from_pretrained(folder).synthesize(...)
    print(COUNT)                    # eager ops, ops in graphs, syncs, captures

FakeTensorMode will not do, since the product
needs values. This raises on mixed devices, on .numpy() of a card's tensor, on a generator of the
wrong device, on a sync or an upload inside a capture, and on arguments that flash attention or a
row-wise _scaled_mm would refuse. It cannot see real kernels, their rounding or speed, streams, the
allocator, NCCL, CUDA's own autocast lists, or devices inside a backward pass.
"""

import collections
import contextlib
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from maskgct_plugin.models import attention
from maskgct_plugin.runtime import device, graphs

CPU = torch.device("cpu")
COUNT = collections.Counter()
STATE = {"capturing": False, "replaying": False, "capability": (9, 0), "fused": False}
STATE["card"] = torch.device("cuda", 0)
_Generator, _autocast = torch.Generator, torch.autocast


def on_card(t):
    with torch._C.DisableTorchFunction():
        return getattr(t.untyped_storage(), "_card", False)


def label(t):
    with torch._C.DisableTorchFunction():
        if t.dtype == torch.float64 and STATE["card"].type == "mps":
            raise TypeError("MPS has no float64")
        if not t.is_meta:
            t.untyped_storage()._card = True
    return t


def is_cuda(d):
    return isinstance(d, str | torch.device) and str(d).startswith(STATE["card"].type)


def sync(what):
    if STATE["capturing"]:
        raise RuntimeError(f"{what} inside a CUDA graph's capture")
    COUNT["sync"] += 1


class Generator(_Generator):
    def __new__(cls, device="cpu"):
        made = super().__new__(cls, "cpu")
        made.card = is_cuda(device)
        return made

    def __init__(self, device="cpu"):
        pass

    device = property(lambda self: STATE["card"] if self.card else CPU)


class Autocast(_autocast):
    def __init__(self, device_type, *a, **k):
        super().__init__("cpu", *a, **k)


def move(t, card, dtype=None, non_blocking=False):
    out = t if dtype is None else t.to(dtype)
    if on_card(t) != card:
        if STATE["capturing"] or not (card and non_blocking):
            sync("a copy between host and card")
        out = out.clone()
    return label(out) if card else out


class Card(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            key = getattr(func.__self__, "__name__", "")
            if key in ("device", "is_cuda", "is_cpu") and on_card(args[0]):
                return {
                    "device": STATE["card"],
                    "is_cuda": STATE["card"].type == "cuda",
                    "is_cpu": False,
                }[key]
            return func(*args)
        if name in (
            "__set__",
            "_parse_to",
            "device",
            "backward",
            "untyped_storage",
            "__deepcopy__",
            "_has_compatible_shallow_copy_type",
        ):
            return func(*args, **kwargs)
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, Tensor)]
        cards = [t for t in tensors if on_card(t)]
        if name in ("cpu", "cuda"):
            return move(args[0], name == "cuda")
        if name in ("to", "type_as") and not args[0].is_meta:
            card, dtype = on_card(args[0]), None
            for a in (*args[1:], *kwargs.values()):
                if isinstance(a, Tensor):
                    card, dtype = on_card(a), a.dtype
                elif isinstance(a, torch.dtype):
                    dtype = a
                elif isinstance(a, str | torch.device):
                    card = is_cuda(a)
            return move(args[0], card, dtype, kwargs.get("non_blocking"))
        if cards and name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if cards and name in ("item", "tolist", "__bool__", "__int__", "__float__", "nonzero"):
            sync(name)
        hosts = [t for t in tensors if not on_card(t) and t.dim() and t.numel() and not t.is_meta]
        if cards and name in ("__getitem__", "__setitem__"):
            index = [t for t in tree_leaves(args[1]) if isinstance(t, Tensor)]
            if not on_card(args[0]) and any(on_card(t) and t.dim() for t in index):
                raise RuntimeError("indices on the card, into a tensor on the host")
            puts = index and name == "__setitem__" and isinstance(args[2], Tensor) and args[2].dim()
            if puts and on_card(args[2]) != on_card(args[0]):
                raise RuntimeError("index_put with values on another device")
            if any(t.dtype == torch.bool or not on_card(t) for t in index):
                sync("a mask or a host index")
        elif cards and hosts and name == "copy_":
            sync("copy_")
        elif cards and hosts and name not in ("expand_as", "view_as"):
            raise RuntimeError(f"{name}: expected all tensors on one device, found cuda:0 and cpu")
        wanted = bool(cards)
        if kwargs.get("device") is not None:
            wanted = is_cuda(kwargs["device"])
            kwargs["device"] = CPU if wanted else kwargs["device"]
        if wanted and name in ("tensor", "new_tensor", "as_tensor"):
            sync("an upload")
        if (g := kwargs.get("generator")) is not None and getattr(g, "card", False) != wanted:
            raise RuntimeError(f"{name}: the generator is of another device")
        if name == "_scaled_mm":
            return label(scaled_mm(*args, **kwargs))
        out = func(*args, **kwargs)
        if wanted:
            for t in tree_leaves(out):
                if isinstance(t, Tensor) and not any(t is given for given in tensors):
                    label(t)
        return out


@contextlib.contextmanager
def one_kernel(count=1):
    COUNT["in graph" if STATE["replaying"] else "eager"] += count
    STATE["fused"] = True
    try:
        yield
    finally:
        STATE["fused"] = False


def scaled_mm(a, b, sa, sb, out_dtype):
    assert a.stride(1) == 1 and b.stride(0) == 1 and a.shape[1] % 16 == b.shape[1] % 16 == 0
    assert sa.shape == (len(a), 1) and sb.shape == (1, b.shape[1]) and out_dtype == torch.bfloat16
    assert sa.is_contiguous() and sb.is_contiguous() and sa.dtype == sb.dtype == torch.float32
    with one_kernel():
        return ((a.float() * sa) @ (b.float() * sb)).to(out_dtype)


def flash(q, k, v, cu_seqlens, most_q, most_k, is_causal):
    """Rows past the last segment come out as NaN, since the kernel leaves them unwritten."""
    assert all(map(on_card, (q, k, v, cu_seqlens))), "flash attention on the host"
    with torch._C.DisableTorchFunction(), one_kernel():
        assert q.dtype == k.dtype == v.dtype != torch.float32, (q.dtype, k.dtype, v.dtype)
        assert cu_seqlens.dtype == torch.int32 and cu_seqlens.is_contiguous()
        assert q.shape[-1] % 8 == 0 and all(t.stride(-1) == 1 for t in (q, k, v))
        nq, nk = cu_seqlens.diff().tolist()
        assert max(nq) <= most_q and max(nk) <= most_k and (nq == nk or not is_causal)
        parts = (t[: sum(n)].float().split(n) for t, n in ((q, nq), (k, nk), (v, nk)))
        outs = [
            F.scaled_dot_product_attention(*(t.transpose(0, 1) for t in p), is_causal=is_causal)
            for p in zip(*parts, strict=True)
            if len(p[0])
        ]
        outs = [*(out.transpose(0, 1) for out in outs), q[sum(nq) :].float() * np.nan]
        return label(torch.cat(outs).to(q.dtype))


class Recorder:
    def __init__(self, device=None):
        pass

    def capture(self, run):
        COUNT["captures"] += 1
        with patch.dict(STATE, capturing=True):
            run()

        def replay():
            COUNT["replays"] += 1
            with patch.dict(STATE, replaying=True):
                run()

        return replay


class Launches(TorchDispatchMode):
    """Ops that are no views: a floor on kernels, since topk and std take several."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        out = func(*args, **(kwargs or {}))
        ins = [t for t in tree_leaves(args) if isinstance(t, Tensor)]
        outs = [t for t in tree_leaves(out) if isinstance(t, Tensor)]
        if not STATE["fused"] and outs and (not ins or any(map(on_card, ins))):
            with torch._C.DisableTorchFunction():
                shared = any(outs[0].untyped_storage() is t.untyped_storage() for t in ins)
            if func._schema.is_mutable or not shared:
                COUNT["in graph" if STATE["replaying"] else "eager"] += 1
        return out


@contextlib.contextmanager
def card(capability=(9, 0)):
    load, enabled, dtype = torch.load, torch.is_autocast_enabled, torch.get_autocast_dtype

    def loaded(path, map_location=None, **k):
        found = load(path, "cpu", **k)
        return {n: label(t) for n, t in found.items()} if is_cuda(map_location) else found

    with contextlib.ExitStack() as stack:
        for owner, name, value in [
            (torch.cuda, "device_count", lambda: 1),
            (torch.cuda, "get_device_capability", lambda *_: capability),
            (torch.cuda, "get_device_name", lambda *_: "no card"),
            (torch.cuda, "synchronize", lambda *_: None),
            (torch.cuda, "max_memory_reserved", lambda *_: 0),
            (torch.backends.cudnn, "is_acceptable", lambda _: False),  # LSTM would call cuDNN
            (torch, "Generator", Generator),
            (torch, "autocast", Autocast),
            (torch, "is_autocast_enabled", lambda *_: enabled("cpu")),
            (torch, "get_autocast_dtype", lambda *_: dtype("cpu")),
            (torch, "load", loaded),
            (torch.backends.cuda, "is_flash_attention_available", lambda: True),
            (device, "_why_unusable", lambda _: None),
            (attention, "packed_attention", flash),
            (graphs, "Recorder", Recorder),
        ]:
            stack.enter_context(patch.object(owner, name, value))
        stack.enter_context(Card())
        yield


@contextlib.contextmanager
def apple_gpu():
    """Its placement of tensors and its lack of float64, and none of its other gaps."""
    with (
        card(),
        patch.dict(STATE, card=torch.device("mps")),
        patch.object(torch.cuda, "device_count", lambda: 0),
        patch.object(torch.backends.mps, "is_available", lambda: True),
    ):
        yield
