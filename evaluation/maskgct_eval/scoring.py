"""Score systems' outputs for one test set, item by item."""

import dataclasses
import importlib.metadata
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskgct_eval import intervals
from maskgct_eval.clips import Clip, Take
from maskgct_eval.columns import DURATION_ERROR, ERROR_KINDS, OVER_50, RTF, error_columns
from maskgct_eval.metrics.base import SimilarityMetric
from maskgct_eval.outputs import NotRunError, Outputs, Receipt, audio_path, synthesis_seconds
from maskgct_eval.protocols import choose_protocol, count_errors
from maskgct_eval.results import ListInfo, ProtocolInfo, Results, Row, ScoredItems
from maskgct_eval.scorer_set import DEFAULT_METRICS, Options, ScorerSet
from maskgct_eval.testset import TestSet, corpus_transcript
from maskgct_eval.versa import write_versa_files
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.jobs import Job

_SOFTWARE = ("maskgct-plugin", "torch", "transformers", "jiwer")


class Evaluator:
    def __init__(self, test_set: TestSet, options: Options) -> None:
        protocol = choose_protocol(options.protocol, test_set.kind, test_set.language)
        defaults = *DEFAULT_METRICS, *test_set.metrics
        self.scorers = ScorerSet(options.asr or protocol.asr, test_set.language, options, defaults)
        self._set, self._protocol = test_set, protocol
        own = [column for metric in self.scorers.metrics for column in metric.columns()]
        self.columns = [
            *error_columns(protocol.metric, protocol.average),
            *own,
            DURATION_ERROR,
            RTF,
        ]
        names = [*(column.name for column in self.columns), "recogniser", "speaker"]
        if twice := [name for name in names if names.count(name) > 1]:
            raise MaskGCTError(f"two metrics are named {twice[0]}: give yours another name")
        self._notes: list[str] = []
        self._departures: list[str] = []
        if (name := self.scorers.asr.model.name) != protocol.asr:
            # `compare` matches these words with those of stored results.
            self._departures.append(f"the recogniser is {name}, not {protocol.asr}")
        self._asked = self._references()
        items = test_set.items
        needs_prompts = any(isinstance(metric, SimilarityMetric) for metric in self.scorers.metrics)
        self._prompts = self._inputs("prompts", {i.id: i.prompt for i in items}, needs_prompts)
        self._real = self._inputs("real recordings", {i.id: i.reference for i in items}, True)
        self._real_takes = [
            Take(item, None, self._real[item.id], prompt=self._prompts.get(item.id))
            for item in items
            if item.id in self._real
        ]

    def prepare(self, outputs: Outputs, job: Job) -> None:
        """Put one job's share of the scorers' work into the cache."""
        takes = [*self._takes(outputs), *self._real_takes]
        for metric in self.scorers.working:
            self.scorers.answers(metric, job.share(list(dict.fromkeys(metric.clips(takes)))))
        self.scorers.transcripts(job.share([take.clip for take in takes if take.clip]))

    def score(self, outputs: Outputs, folder: Path, saves: bool = True) -> Results:
        """The paths in the results start at `folder`."""
        takes = self._takes(outputs)
        scores, real = self._scores([takes, self._real_takes], folder)
        assert scores
        protocol, items = self._protocol, self._set.items
        speakers = len({item.speaker for item in items})
        notes = list(self._notes)
        if scores.missing:
            notes.append(
                f"{len(scores.missing)} of {scores.expected} outputs are missing or unreadable; "
                "each counts as all words wrong"
                + "".join(
                    f", is left out of {m.title}"
                    if m.worst is None
                    else f", as {m.title} {m.worst:g}"
                    for m in self.scorers.working
                )
            )
        for column in self.columns:
            count = estimate.count if (estimate := scores.metrics.get(column.name)) else 0
            if column.is_main and 0 < count < scores.scored:
                notes.append(f"{column.title} is of {count} of the {scores.scored} outputs alone")
        if speakers < intervals.FEW_SPEAKERS:
            notes.append(
                f"with {speakers} speaker{'s' * (speakers > 1)}, the intervals are unreliable"
            )
        results = Results(
            format_version=1,
            system=outputs.system,
            test_set=ListInfo(
                name=self._set.name,
                kind=self._set.kind,
                language=self._set.language,
                items=len(items),
                speakers=speakers,
                fingerprint=self._set.fingerprint,
            ),
            protocol=ProtocolInfo.model_validate(
                {
                    "name": protocol.name,
                    "metric": protocol.metric,
                    "normalisation": protocol.normalisation,
                    "average": protocol.average,
                    "departures": self._departures,
                }
            ),
            speaker_metric=self.scorers.speaker.name if self.scorers.speaker else None,
            models=self.scorers.models,
            columns=self.columns,
            software={name: importlib.metadata.version(name) for name in _SOFTWARE},
            interval=(
                f"95% studentised bootstrap, {intervals.RESAMPLES:,} resamples of "
                + ("speakers" if speakers > 1 else "items")
            ),
            not_run=self._not_run(scores),
            notes=notes,
            real=real,
            **dict(scores),
        ).at(folder)
        if saves:
            write_versa_files(takes, folder)
            results.save(folder)
        return results

    def _references(self) -> dict[str, str]:
        items, protocol = self._set.items, self._protocol
        texts = {item.id: item.text for item in items}
        if protocol.uses_corpus_transcripts:
            own = {item.id: text for item in items if (text := corpus_transcript(item))}
            texts |= own
            if lacking := len(items) - len(own):
                self._departures.append(f"{lacking} items lack LibriSpeech's own transcript")
        asked = {key: protocol.asked(text) for key, text in texts.items()}
        if empty := [key for key, units in asked.items() if not units]:
            raise MaskGCTError(
                f"the text of {empty[0]}, {quoted(texts[empty[0]])}, has no words "
                f"under the protocol {protocol.name}"
            )
        return asked

    def _inputs(
        self, what: str, paths: Mapping[str, Path | None], is_needed: bool
    ) -> dict[str, Clip]:
        """The list's own recordings, by item. A fault in one is the list's, not the system's."""
        opened = {path: _open(path) for path in dict.fromkeys(paths.values()) if path}
        clips = {key: clip for key, path in paths.items() if path and (clip := opened[path][0])}
        if is_needed and opened and len(clips) < len(paths):
            lost = next(key for key in paths if key not in clips)
            reason = opened[path][1] if (path := paths[lost]) else "the list names none"
            self._notes.append(
                f"{len(paths) - len(clips)} of {len(paths)} {what} cannot be read, and figures "
                f"that need them leave those items out; the first, for {lost}: {reason}"
            )
        return clips

    def _takes(self, outputs: Outputs) -> list[Take]:
        takes = []
        for item in self._set.items:
            codec_prompt = None
            if outputs.codec_prompts and item.id in self._prompts:
                codec_prompt, _ = _open(audio_path(outputs.codec_prompts, item.id))
            for seed, folder in outputs.folders.items():
                path = audio_path(folder, item.id)
                (clip, fault), receipt = _open(path), Receipt.beside(path)
                if fault and receipt and receipt.error:
                    fault = receipt.error
                if (made_by := outputs.system.fingerprint) and made_by != (
                    receipt and receipt.system
                ):
                    raise MaskGCTError(
                        f"`run` has not yet made {path} with this system: run it to the end first"
                    )
                own = self._prompts.get(item.id), self._real.get(item.id), codec_prompt
                takes.append(Take(item, seed, clip, fault, *own, synthesis_seconds(path)))
        if not any(take.clip for take in takes):
            raise NotRunError(outputs.system.name, f"no output can be read; {takes[0].fault}")
        return takes

    def _scores(self, groups: Sequence[Sequence[Take]], folder: Path) -> list[ScoredItems | None]:
        """The ASR model comes last: it is the slowest, and another's fault should show first."""
        every = [take for takes in groups for take in takes]
        answers = [(m, self.scorers.answers(m, m.clips(every))) for m in self.scorers.working]
        transcripts = self.scorers.transcripts([take.clip for take in every if take.clip])
        scored = []
        for takes in groups:
            by_metric = [
                m.item_scores(takes, own) for m, own in answers if m in self.scorers.working
            ]
            rows = [
                self._row(
                    take, transcripts, {k: v for own in scores for k, v in own.items()}, folder
                )
                for take, *scores in zip(takes, *by_metric, strict=True)
            ]
            scored.append(self._summarize(rows) if rows else None)
        return scored

    def _summarize(self, rows: list[Row]) -> ScoredItems:
        seeds = {row.seed for row in rows}
        missing = [
            row.id if len(seeds) == 1 else f"{row.id} (seed {row.seed})"
            for row in rows
            if row.fault
        ]
        return ScoredItems(
            expected=len(self._set.items) * len(seeds),
            scored=len(rows) - len(missing),
            metrics={c.name: estimate for c in self.columns if (estimate := c.estimate(rows))},
            missing=missing,
            items=rows,
        )

    def _row(
        self, take: Take, transcripts: Mapping[str, str], more: Mapping[str, float], folder: Path
    ) -> Row:
        item, clip = take.item, take.clip
        transcript = transcripts[clip.content].strip() if clip else ""
        asked, heard = self._asked[item.id], self._protocol.heard(transcript)
        errors = count_errors(asked, heard)
        counts = errors.substitutions, errors.deletions, errors.insertions
        scores = {self._protocol.metric: errors.percent, **more}
        scores |= {
            kind: 100 * n / errors.units for kind, n in zip(ERROR_KINDS, counts, strict=True)
        }
        scores[OVER_50] = 100.0 * (errors.percent > 50)
        if clip and take.real:
            scores[DURATION_ERROR.name] = 100 * abs(clip.seconds / take.real.seconds - 1)
        if clip and take.synthesis_seconds is not None:
            scores[RTF.name] = take.synthesis_seconds / clip.seconds
        return Row(
            id=item.id,
            seed=take.seed,
            speaker=item.speaker or "",
            text=item.text,
            transcript=transcript,
            asked=asked,
            heard=heard,
            **dataclasses.asdict(errors),
            seconds=clip.seconds if clip else None,
            scores=scores,
            fault=take.fault,
            audio=os.path.relpath(clip.path.resolve(), folder.resolve()) if clip else None,
            content=clip.content if clip else None,
        )

    def _not_run(self, scores: ScoredItems) -> dict[str, str]:
        reasons = {
            m.name: f"it needs {m.needs}" for m in self.scorers.metrics
        } | self.scorers.not_run
        reasons[DURATION_ERROR.name] = "no output has a real recording beside it"
        reasons[RTF.name] = (
            "no times were recorded; `maskgct-eval run` and `maskgct batch` record them"
        )
        if speaker := self.scorers.speaker:
            reasons[speaker.columns()[1].name] = "the outputs have no folder codec_prompts"
        reasons.setdefault(
            "sim_o", "the speaker model is not the official wavlm_large_finetune.pth"
        )
        return {name: reason for name, reason in reasons.items() if name not in scores.metrics}


def _open(path: Path) -> tuple[Clip | None, str | None]:
    """The clip, or its fault. A fault goes into reports, so it names no folders."""
    try:
        return Clip.open(path), None
    except MaskGCTError as error:
        return None, str(error).replace(str(path), path.name)
