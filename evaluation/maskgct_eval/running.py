"""Have a system speak a test set, in a process of its own, and keep a receipt for each output."""

import contextlib
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from maskgct_eval.cache import digest
from maskgct_eval.clips import Clip
from maskgct_eval.outputs import CODEC_PROMPTS, SYSTEM_FILE, Provenance, Receipt, seed_folder
from maskgct_eval.peer import Peer
from maskgct_eval.systems import Codec, Command, System
from maskgct_eval.testset import TestSet
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import file_sha256, write_text
from maskgct_plugin.jobs import Job
from maskgct_plugin.synthesis.lists import Item

_FAILURES_TO_GIVE_UP = 10  # in a row, with no success before them


def speak_all(
    name: str, system: System, seeds: Sequence[int], test_set: TestSet, folder: Path, job: Job
) -> dict[str, str]:
    """Fill `folder`, but for what is there from the same inputs. Returns the faults by output."""
    if not (folder / SYSTEM_FILE).exists() and any(folder.glob("*/*.wav")):
        raise MaskGCTError(f"{folder} holds audio that `run` did not write; choose another --out")
    seeds, revision = list(dict.fromkeys(seeds)), system.find_revision()
    provenance = Provenance(
        format_version=1,
        name=name,
        kind=system.kind,
        revision=revision,
        seeds=seeds,
        lengths="given" if system.length_scale != 1 else system.lengths,
        settings=system.settings,
    )
    provenance.write(folder / SYSTEM_FILE)
    waiting, faults, hardware = [], {}, set()
    for seed in seeds:
        for item in job.share(test_set.items):
            out = seed_folder(folder, seed) / f"{item.id}.wav"
            try:
                request = _request(system, item, test_set.language) | {"seed": seed}
                inputs = digest([system.kind, system.settings, revision, _by_content(request)])
            except MaskGCTError as error:
                faults[str(out)] = _record(out, Receipt(inputs="", error=str(error)))
                continue
            receipt = Receipt.beside(out)
            if receipt and receipt.inputs == inputs and not receipt.error and out.exists():
                hardware.add(receipt.hardware)
            else:
                _record(out, Receipt(inputs="", error="it has not been synthesised"))
                waiting.append((out, request, inputs))

    worker = Peer(system, folder / "log" / f"{job.number}.log")
    with contextlib.closing(worker):
        failures = 0
        for done, (out, request, inputs) in enumerate(tqdm(waiting, name, disable=None), 1):
            scratch, prompt = out.with_name(f".{out.name}"), folder / CODEC_PROMPTS / out.name
            paths = {"out": str(scratch.absolute()), "codec_prompt": str(prompt.absolute())}
            try:
                receipt = Receipt(inputs=inputs, **worker.ask(request | paths))
                if not receipt.error:
                    scratch.replace(out)
            finally:
                scratch.unlink(missing_ok=True)
            hardware.add(receipt.hardware)
            if fault := _record(out, receipt):
                faults[str(out)], failures = fault, failures + 1
                if failures == done == _FAILURES_TO_GIVE_UP:
                    raise MaskGCTError(f"its first {done} items all failed, the last: {fault}")
    ran_on = "; ".join(sorted(f"{_processor()}, {text}" for text in hardware if text))
    provenance.model_copy(update={"hardware": ran_on or None}).write(folder / SYSTEM_FILE)
    return faults


def _request(system: System, item: Item, language: str) -> dict[str, Any]:
    if not isinstance(system, Codec | Command) and not (item.prompt and item.prompt_text):
        raise MaskGCTError("the list gives it no prompt, or no transcript of one")
    request: dict[str, Any] = {
        "id": item.id,
        "text": item.text,
        "language": language,
        "prompt": item.prompt and str(item.prompt.absolute()),
        "prompt_text": item.prompt_text,
        "prompt_language": item.prompt_language or language,
        "duration": None,
    }
    if isinstance(system, Codec):
        if not item.reference:
            raise MaskGCTError("the list has no real recording of it")
        request["reference"] = str(item.reference.absolute())
    elif system.lengths == "true":
        seconds = item.duration or (item.reference and Clip.open(item.reference).seconds)
        if not seconds:
            raise MaskGCTError("the list has neither its duration nor a real recording of it")
        request["duration"] = seconds * system.length_scale
    return request


def _by_content(request: dict[str, Any]) -> dict[str, Any]:
    files = [key for key in ("prompt", "reference") if request.get(key)]
    return request | {key: file_sha256(Path(request[key])) for key in files}


def _record(out: Path, receipt: Receipt) -> str:
    """Returns the fault, if any. An output from other inputs must not be scored as this one."""
    write_text(out.with_suffix(".json"), receipt.model_dump_json(exclude_none=True))
    if receipt.error:
        out.unlink(missing_ok=True)
    return receipt.error or ""


def _processor() -> str:
    with contextlib.suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        return next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
    return platform.machine()
