"""Training and inference under ESPnet. The only part of the package that imports it.

Importing this registers `tts: maskgct`. ESPnet's TTS task takes many seconds to import, and the
recipes' commands have no use for it, so the entry is added whenever that task is imported.
"""

from types import ModuleType

import wrapt


@wrapt.when_imported("espnet2.tasks.tts")
def _register(task: ModuleType) -> None:
    from maskgct_plugin.espnet.tts import MaskGCTTTS

    task.tts_choices.classes["maskgct"] = MaskGCTTTS
