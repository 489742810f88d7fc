"""The public class."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from maskgct_plugin.audio.sound import Audio
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import Parts
from maskgct_plugin.choices import DEFAULT_ASR, DEFAULT_LANGUAGE, DEFAULT_PRESET, PUBLISHED_MODEL
from maskgct_plugin.formats.lexicon import use_lexicon
from maskgct_plugin.models.codecs.tokenizer import Tokens
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis import stages
from maskgct_plugin.synthesis.networks import Networks
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.synthesis.pipeline import Pipeline
from maskgct_plugin.synthesis.progress import Progress
from maskgct_plugin.synthesis.prompt import Prompt
from maskgct_plugin.synthesis.request import Options, PreparedRequest, Request
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.synthesis.voice import AnyVoice, Voice
from maskgct_plugin.tasks import conversion, narration
from maskgct_plugin.tasks.dubbing import dubbing
from maskgct_plugin.tasks.dubbing.result import Dub
from maskgct_plugin.tasks.editing import editing
from maskgct_plugin.tasks.editing.editing import Edited


class MaskGCT:
    """A loaded MaskGCT model. Get one from `from_pretrained`.

    Audio is given as a file or as a pair (samples, sample rate). A `voice` is a `Voice` or the file
    of one, and a `preset` is a name or a `Preset`. Bad input raises `MaskGCTError`.

    Attributes:
        checkpoint: Its config and text tokenizer.
        device: Where it computes.
        synthesizer: Its internals, which may change between releases.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device = "auto",
        precision: str = "auto",
        parts: Parts | None = None,
        asr: str = DEFAULT_ASR,
        compile: bool = False,
    ) -> None:
        """As `from_pretrained`, but T2S and S2A load on first use, unless `parts` has them."""
        self.synthesizer = Synthesizer(
            checkpoint, Networks(checkpoint, device, precision, parts, compile), asr
        )
        self.checkpoint, self.device = checkpoint, self.synthesizer.device

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str] = PUBLISHED_MODEL,
        *,
        device: str | torch.device = "auto",
        precision: str = "auto",
        asr: str = DEFAULT_ASR,
        compile: bool = False,
    ) -> "MaskGCT":
        """Load a model, and download it first if need be.

        Args:
            model: "nano", a checkpoint's folder, or a name on the Hugging Face Hub.
            device: "cpu", "cuda", "cuda:N" or "mps". "auto" takes a CUDA GPU if one is usable.
            precision: Of T2S and S2A: "fp32", "bf16", "fp16", "int8" or "fp8". "auto" follows the
                preset.
            asr: The Whisper that transcribes prompts and ranks samples. It loads on first use.
            compile: On a GPU, whether to fuse kernels by `torch.compile`, which the first request
                waits for.
        """
        tts = cls(Checkpoint.open(model), device, precision, asr=asr, compile=compile)
        tts.pipeline()
        return tts

    @property
    def precision(self) -> str:
        """That of T2S and S2A, with "auto" settled for the preset that was used last."""
        return self.synthesizer.networks.precision

    def preset(self, preset: str | Preset = DEFAULT_PRESET) -> Preset:
        """Return this model's settings for a preset, to read or to `replace`.

        Args:
            preset: "studio", "fast", "paper" or "reference".
        """
        return self.checkpoint.config.presets.resolve(preset)

    def pipeline(self, preset: str | Preset = DEFAULT_PRESET) -> Pipeline:
        """Return the networks, as `.t2s`, `.s2a` and `.codec`, and load them if need be.

        Args:
            preset: It decides their precision, and the pipeline's schedules.
        """
        return self.synthesizer.networks.pipeline(self.preset(preset))

    def voice(
        self,
        prompt: Prompt,
        prompt_text: str | None = None,
        language: str | None = None,
        *,
        clean: bool = True,
    ) -> Voice:
        """Encode a prompt once, for any number of requests.

        Args:
            prompt: A recording of one speaker; 3 to 10 s are best. Past 15 s it is cut at a pause.
            prompt_text: Its transcript. With None, the ASR model supplies it.
            language: The transcript's. By default English, or what the ASR model detects.
            clean: Whether to trim silence and normalise the loudness.
        """
        return self.synthesizer.prompts.voice(prompt, prompt_text, language, clean)

    def synthesize(
        self,
        text: str,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> Speech:
        """Synthesise a text of any length in the voice of a prompt.

        Args:
            text: It may hold `{pause 1s}`, `{word=phones}` and style tags.
            prompt: A recording of the voice, as for `voice`.
            prompt_text: Its transcript. With None, the ASR model supplies it.
            voice: In place of those two.
            duration: Seconds of the whole, met to the sample. By default they are estimated.
            speed: In place of a duration: 0.25 to 4 times the estimated pace.
            seed: From 0 to 2**32 - 1. By default one is drawn, and returned.
            preset: By default "studio".
            language: The text's; by default "en".
            prompt_language: By default the text's, or what the ASR model detects.
            best_of: Up to so many samples of each piece, of which the ASR model picks the best.
            style_prompt: A second recording or voice, for the emotion, accent and pace.
            style_prompt_text: Its transcript.
        """
        return Speech.concatenate(
            list(self.generate([self.prepare(text, prompt, prompt_text, **options)]))
        )

    def stream(
        self,
        text: str,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Speech]:
        """Yield each piece as soon as it is ready. End to end, they are what `synthesize` returns.

        It takes the same `text`, `prompt`, `prompt_text` and `options`.
        """
        request = self.prepare(text, prompt, prompt_text, **options)
        return self.synthesizer.stream([request], first_alone=True)

    def narrate(
        self,
        text: str | ParsedText,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        *,
        cache: str | os.PathLike[str],
        force: bool = False,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Speech]:
        """Yield each piece of a long text, and synthesise only those that an earlier run lacks.

        It takes the `text`, `prompt`, `prompt_text` and `options` of `synthesize`.

        Args:
            cache: A folder for this text alone. With no `seed`, its last one is taken.
            force: Synthesises every piece again; with no `seed`, by a new one.
            progress: As for `dub`.
        """
        request, seed = self.prepare(text, prompt, prompt_text, **options), options.get("seed")
        return narration.narrate(self.synthesizer, request, Path(cache), seed, force, progress)

    def use_lexicon(
        self, file: str | os.PathLike[str] | None, language: str = DEFAULT_LANGUAGE
    ) -> None:
        """Read every later text by a lexicon, in place of any earlier one.

        Args:
            file: With lines such as `Hermione = her-my-oh-nee`. None gives the rules alone.
            language: That in which its entries are checked.
        """
        use_lexicon(self.checkpoint.tokenizer, None if file is None else Path(file), language)

    def synthesize_batch(
        self, requests: Sequence[Request | PreparedRequest], preset: str | Preset = DEFAULT_PRESET
    ) -> list[Speech]:
        """Synthesise many texts together. Each result is what `synthesize` returns for it alone.

        Args:
            requests: Each a `Request`, or what `prepare` returned.
            preset: For each `Request`.
        """
        build = self.synthesizer.requests.from_request
        return self.synthesizer.synthesize(
            [build(r, preset) if isinstance(r, Request) else r for r in requests]
        )

    def text_to_semantic(
        self,
        text: str,
        voice: AnyVoice,
        *,
        duration: float | None = None,
        seed: int | None = None,
        preset: str | Preset = DEFAULT_PRESET,
        language: str = DEFAULT_LANGUAGE,
    ) -> Tensor:
        """Run T2S alone.

        It takes the `text`, `voice`, `duration`, `seed`, `preset` and `language` of `synthesize`.

        Returns:
            (frames,) int64 on the CPU: the `semantic_tokens` that `synthesize` gives.
        """
        request = self.prepare(
            text, voice=voice, duration=duration, seed=seed, preset=preset, language=language
        )
        return stages.text_to_semantic(self.synthesizer, request)

    def semantic_to_acoustic(
        self,
        semantic: ArrayLike,
        voice: AnyVoice,
        *,
        seed: int | None = None,
        preset: str | Preset = DEFAULT_PRESET,
    ) -> Tensor:
        """Run S2A alone.

        Args:
            semantic: (frames,) tokens. With the prompt, they must fit the model's window of 30 s.
            voice: The prompt, which gives the timbre.
            seed: It starts a random stream of its own; within `synthesize`, S2A goes on with T2S's.
            preset: By default "studio".

        Returns:
            (frames, levels) int64 on the CPU.
        """
        own = self.resolve_voice(voice=voice)
        return stages.semantic_to_acoustic(
            self.synthesizer, semantic, own, choose_seed(seed), self.preset(preset)
        )

    def decode(self, acoustic: ArrayLike, voice: AnyVoice | Tokens) -> Speech:
        """Run the acoustic codec's decoder alone, with no loudness normalisation.

        Args:
            acoustic: (frames, levels) tokens.
            voice: Gives the timbre, for a codec that has one. For a round trip, pass the `Tokens`.

        Returns:
            480 samples for each frame, with no semantic tokens and no pieces.
        """
        own = voice if isinstance(voice, Tokens) else self.resolve_voice(voice=voice)
        return stages.decode_tokens(self.synthesizer, acoustic, own.timbre)

    def encode(self, audio: Audio) -> Tokens:
        """Return a recording's semantic and acoustic tokens, on the CPU.

        Args:
            audio: From 0.1 to 60 s. It is encoded as it is, with no clean-up.
        """
        return stages.encode(self.synthesizer, audio)

    def dub(
        self,
        subtitles: str | os.PathLike[str],
        voice: AnyVoice | None = None,
        *,
        speakers: Mapping[str, AnyVoice] | None = None,
        **options: Unpack[dubbing.Options],
    ) -> Dub:
        """Synthesise one track from subtitles, with each cue at its own time.

        Args:
            subtitles: An SRT, WebVTT or ASS file.
            voice: For cues whose speaker has none.
            speakers: The voice of each speaker's label.
            source: The original's audio or video. Its sound stays, ducked under the speech.
            source_subtitles: The original's subtitles, by which cues take their voice and manner
                from `source`.
            source_language: Theirs; by default `language`.
            background: A music-and-effects track to take the place of the source's sound, or
                "none" for speech alone.
            language: That of `subtitles`.
            encoding: Of subtitle files that are not Unicode.
            speed: The pace that cues start from, against the voice's own: 0.25 to 4.
            max_speed: The fastest pace to which a long cue is sped up; by default 1.4.
            seed: By default the one in `cache`, or else drawn.
            preset: By default "studio".
            best_of: As for `synthesize`.
            cache: A folder in which finished cues outlast a rerun or a crash.
            force: Synthesises those again too.
            progress: Called with what is being done, how many are done, and of how many.
        """
        voices = {name: self.resolve_voice(voice=its) for name, its in (speakers or {}).items()}
        usual = None if voice is None else self.resolve_voice(voice=voice)
        return dubbing.dub(self.synthesizer, Path(subtitles), usual, voices, **options)

    def edit(
        self, audio: Audio, from_text: str | None, to_text: str, **options: Unpack[editing.Options]
    ) -> Edited:
        """Change some words of a recording, and keep every other sample.

        Args:
            audio: The recording.
            from_text: Its transcript, or any part of it. With None, the ASR model supplies it.
            to_text: What that should become.
            language: By default "en".
            seed: By default one is drawn.
            preset: By default "studio".
            aligner: A wav2vec 2.0 CTC model of the language. English needs none.
            best_of: Up to so many samples of each change, checked by the aligner; by default 4.
            progress: As for `dub`.
        """
        return editing.edit(self.synthesizer, audio, from_text, to_text, **options)

    def convert(
        self, audio: Audio, prompt: Prompt | None = None, **options: Unpack[conversion.Options]
    ) -> Speech:
        """Convert a recording to another voice. Its words, timing and length stay.

        Args:
            audio: The recording. It needs no transcript.
            prompt: A recording of the new voice, which needs none either.
            voice: In place of `prompt`.
            seed: By default one is drawn.
            preset: By default "studio".
            progress: As for `dub`.
        """
        return Speech.concatenate(list(self.stream_conversion(audio, prompt, **options)))

    def stream_conversion(
        self, audio: Audio, prompt: Prompt | None = None, **options: Unpack[conversion.Options]
    ) -> Iterator[Speech]:
        """Yield what `convert` returns for `audio`, `prompt` and `options`, in flat memory."""
        return conversion.convert(self.synthesizer, audio, prompt, **options)

    def prepare(
        self,
        text: str | ParsedText,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> PreparedRequest:
        """Check, phonemize and split a request, so that a bad one fails before its batch starts.

        It takes the `text`, `prompt`, `prompt_text` and `options` of `synthesize`.
        """
        return self.synthesizer.requests.build(text, prompt, prompt_text, options)

    def generate(
        self, requests: Sequence[PreparedRequest], progress: Progress | None = None
    ) -> Iterator[Speech]:
        """Yield every piece of every request, in order. Pieces are batched across requests.

        Args:
            requests: From `prepare`.
            progress: As for `dub`. By default a terminal gets a bar, if some text is long.
        """
        return self.synthesizer.stream(requests, progress)

    def resolve_voice(
        self,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> Voice:
        """Return the voice that `synthesize` takes from `prompt`, `prompt_text` and `options`."""
        return self.synthesizer.requests.voice(prompt, prompt_text, options)

    def get_ready(self, preset: str | Preset = DEFAULT_PRESET) -> None:
        """Load now what the first request with `preset` would, so that a failure comes first."""
        self.pipeline(preset)
        self.synthesizer.networks.audio_tokenizer.load()

    def forget_prompts(self) -> None:
        """Empty the cache of recently encoded prompts, as a fair benchmark must."""
        self.synthesizer.prompts.recent.clear()

    def release_encoders(self) -> None:
        """Free the SSL encoder and the ASR model, until a new prompt needs them."""
        self.synthesizer.asr.release()
        self.synthesizer.networks.audio_tokenizer.release()
