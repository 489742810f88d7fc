"""Have a system speak a test set, in a process of its own, and keep a receipt for each output."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from maskgct_eval.outputs import (
    CODEC_PROMPTS,
    NOT_RUN,
    SYSTEM_FILE,
    NotRunError,
    Provenance,
    Receipt,
    seed_folder,
)
from maskgct_eval.systems.function import Caller
from maskgct_eval.systems.kinds import Codec, Command, Function, System
from maskgct_eval.systems.process import Process
from maskgct_eval.testset import TestSet
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.files import check_apart, write_text
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.formats.lists import Item, true_seconds
from maskgct_plugin.jobs import WHOLE, Job
from maskgct_plugin.origin import processor

_FAILURES_TO_GIVE_UP = 10  # in a row, with no success before them


@dataclass(frozen=True)
class Outcome:
    reused: int
    made: int
    faults: dict[str, str]  # by output


def speak_all(
    name: str,
    system: System,
    seeds: Sequence[int],
    test_set: TestSet,
    folder: Path,
    job: Job,
    force: bool = False,
) -> Outcome:
    """Fill `folder`, but for what is there from the same inputs.

    A system that gives no output at all raises `NotRunError`. One that cannot load leaves the
    folder's audio as it is.
    """
    seeds = list(dict.fromkeys(seeds))
    wanted = [
        (item, seed, seed_folder(folder, seed) / f"{item.id}.wav")
        for seed in seeds
        for item in job.share(test_set.items)
    ]
    peer = Caller(system) if isinstance(system, Function) else Process(system, folder, job)
    with noting_failure(folder, job), contextlib.closing(peer):
        made_by = system.fingerprint(folder)
        provenance = Provenance(
            format_version=1,
            name=name,
            kind=system.kind,
            revision=system.find_revision(),
            seeds=seeds,
            lengths="given" if system.length_scale != 1 else system.lengths,
            settings=system.settings,
            fingerprint=made_by,
        )
        receipts, waiting, refused = dict[Path, Receipt](), [], {}
        for item, seed, out in wanted:
            try:
                request = _request(system, item, test_set.language) | {"seed": seed}
                inputs = fingerprint(made_by, _by_content(request))
            except MaskGCTError as error:
                refused[out] = Receipt(inputs="", system=made_by, error=str(error))
                continue
            if not force and (receipt := _current(out, inputs)):
                receipts[out] = receipt
            else:
                waiting.append((out, request, inputs))
        reused = len(receipts)
        if waiting:
            peer.start()
        elif refused and not receipts:
            raise MaskGCTError(str(next(iter(refused.values())).error))

        resolved = peer.resolved if waiting else _resolved_before(folder, made_by)
        provenance = provenance.model_copy(update={"resolved": system.settings | resolved})
        provenance.write(folder / SYSTEM_FILE)
        _forget_failure(folder, job)
        for out, *_ in waiting:  # so that a stopped run leaves none to be scored as this one's
            for path in (out.with_suffix(".json"), out):
                path.unlink(missing_ok=True)
        if system.kind != "maskgct":  # the one kind that writes them
            shutil.rmtree(folder / CODEC_PROMPTS, ignore_errors=True)
        receipts |= {out: _record(out, receipt) for out, receipt in refused.items()}
        has_spoken = bool(reused)
        for done, (out, request, inputs) in enumerate(tqdm(waiting, name, disable=None), 1):
            receipts[out] = _record(out, _ask(peer, request, out, inputs, made_by))
            has_spoken |= not receipts[out].error
            # A small share may hold only bad items, of a system that the other shares run.
            if not has_spoken and (
                done == _FAILURES_TO_GIVE_UP or (done, job) == (len(waiting), WHOLE)
            ):
                raise MaskGCTError(
                    f"its first {done} items failed, the last: {receipts[out].error}"
                )
        hardware = {f"{processor()}, {r.hardware}" for r in receipts.values() if r.hardware}
        ran_on = "; ".join(sorted(hardware)) or None
        provenance.model_copy(update={"hardware": ran_on}).write(folder / SYSTEM_FILE)
    faults = {str(out): receipt.error for out, receipt in receipts.items() if receipt.error}
    return Outcome(reused, len(wanted) - reused - len(faults), faults)


def check_folder_is_ours(folder: Path, test_set: TestSet) -> None:
    if not (folder / SYSTEM_FILE).exists() and any(folder.glob("*/*.wav")):
        raise MaskGCTError(f"{folder} holds audio that `run` did not write; choose another --out")
    recordings = [("a recording of the list", path) for path in test_set.recordings]
    check_apart(folder.glob("*/*.wav"), recordings)


def _resolved_before(folder: Path, made_by: str) -> dict[str, Any]:
    with contextlib.suppress(MaskGCTError):
        before = Provenance.read(folder / SYSTEM_FILE)
        return before.resolved if before.fingerprint == made_by else {}
    return {}


@contextlib.contextmanager
def noting_failure(folder: Path, job: Job) -> Iterator[None]:
    """An error is the whole system's. Its cause stays in the folder until the system has run."""
    try:
        yield
    except MaskGCTError as error:
        write_text(folder / NOT_RUN / f"{job.name}.txt", str(error))
        raise NotRunError(folder.name, str(error)) from error


def _forget_failure(folder: Path, job: Job) -> None:
    for path in folder.glob(f"{NOT_RUN}/*of*.txt"):
        if job.overlaps(Job.parse(path.stem)):
            path.unlink(missing_ok=True)


def _current(out: Path, inputs: str) -> Receipt | None:
    receipt = Receipt.beside(out)
    is_current = receipt and out.is_file() and receipt.inputs == fingerprint(inputs, out)
    return receipt if is_current else None


def _ask(
    peer: Process | Caller, request: dict[str, Any], out: Path, inputs: str, made_by: str
) -> Receipt:
    scratch, prompt = out.with_name(f".{out.name}"), out.parents[1] / CODEC_PROMPTS / out.name
    paths = {"out": str(scratch.absolute()), "codec_prompt": str(prompt.absolute())}
    out.parent.mkdir(exist_ok=True)
    try:
        answer = peer.ask(request | paths)
        if "error" in answer:
            return Receipt(inputs="", system=made_by, **answer)
        scratch.replace(out)
    finally:
        scratch.unlink(missing_ok=True)
    return Receipt(inputs=fingerprint(inputs, out), system=made_by, **answer)


def _request(system: System, item: Item, language: str) -> dict[str, Any]:
    if not isinstance(system, Codec | Command | Function) and not (
        item.prompt and item.prompt_text
    ):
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
        request["duration"] = true_seconds(item) * system.length_scale
    return request


def _by_content(request: dict[str, Any]) -> dict[str, Any]:
    files = [key for key in ("prompt", "reference") if request.get(key)]
    return request | {key: Path(request[key]) for key in files}


def _record(out: Path, receipt: Receipt) -> Receipt:
    write_text(out.with_suffix(".json"), receipt.model_dump_json(exclude_none=True))
    if receipt.error:
        out.unlink(missing_ok=True)
    return receipt
