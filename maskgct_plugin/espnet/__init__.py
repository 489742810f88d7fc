"""Training and inference under ESPnet. The only part of the package that imports it.

Importing this registers `tts: maskgct`. ESPnet's TTS task takes many seconds to import, and the
recipes' commands have no use for it, so the entry is added whenever that task is imported.
Other models load as they did.
"""

import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import wrapt


@wrapt.when_imported("espnet2.tasks.tts")
def _register(task: ModuleType) -> None:
    from maskgct_plugin.espnet.tts import MaskGCTTTS

    task.tts_choices.classes["maskgct"] = MaskGCTTTS
    wrapt.wrap_function_wrapper(task, "TTSTask.build_model_from_file", _with_weights_only)


@wrapt.when_imported("espnet2.bin.tts_inference")
def _open_our_packs(inference: ModuleType) -> None:
    wrapt.wrap_function_wrapper(inference, "Text2Speech.from_pretrained", _from_pack)


def _with_weights_only(build: Callable[..., Any], _: object, args: Any, kwargs: Any) -> Any:
    """ESPnet 202511 would unpickle any code in a model's file."""
    from unittest.mock import patch

    from maskgct_plugin.espnet.packs import is_our_config

    given = dict(zip(("config_file", "model_file"), args, strict=False)) | kwargs
    config = given.get("config_file") or Path(given.get("model_file") or "").parent / "config.yaml"
    is_ours = os.path.isfile(config) and is_our_config(Path(config).read_bytes())
    with patch.dict(os.environ, {"TORCH_FORCE_WEIGHTS_ONLY_LOAD": "1"} if is_ours else {}):
        return build(*args, **kwargs)


def _from_pack(load: Callable[..., Any], _: object, args: Any, kwargs: Any) -> Any:
    from maskgct_plugin.espnet.packs import is_our_pack, unpacked

    given = dict(zip(("model_tag", "vocoder_tag"), args, strict=False)) | kwargs
    if is_our_pack(given.get("model_tag")):
        pack = Path(given.pop("model_tag"))
        return load(**given | unpacked(pack))
    return load(*args, **kwargs)
