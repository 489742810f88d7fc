"""A Python callable as a system. It has the methods of `Process`, and runs in this one."""

import inspect
from pathlib import Path
from typing import Any

from maskgct_eval.adapters.worker import Timer, as_answer
from maskgct_eval.clips import write_wave
from maskgct_eval.systems.kinds import Function
from maskgct_plugin.errors import MaskGCTError

FIELDS = "text", "prompt", "prompt_text", "prompt_language", "language", "duration", "seed", "id"


class Caller:
    """The callable gets those fields of a request that its parameters name."""

    def __init__(self, system: Function) -> None:
        self._system, self._timer = system, Timer(self._speak)
        self._fields: list[str] = []
        self.resolved: dict[str, Any] = {}

    def start(self) -> None:
        parameters = inspect.signature(self._system.function).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        # `id` is left out of keywords that may be passed on, as to `MaskGCT.synthesize`.
        self._fields = [f for f in FIELDS if f in parameters or (takes_any and f != "id")]
        for name, parameter in parameters.items():
            is_single = parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            if is_single and parameter.default is parameter.empty and name not in FIELDS:
                raise MaskGCTError(f"its parameter {name} is not one of {', '.join(FIELDS)}")
        if self._system.lengths == "true" and "duration" not in self._fields:
            raise MaskGCTError("it has true lengths, and no parameter duration")

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        return as_answer(self._timer, request)

    def close(self) -> None:
        pass

    def _speak(self, request: dict[str, Any]) -> None:
        write_wave(
            Path(request["out"]), self._system.function(**{f: request[f] for f in self._fields})
        )
