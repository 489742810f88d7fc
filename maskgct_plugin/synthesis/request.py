"""The one way from a user's options to a planned request, for Python, the commands and the web."""

import dataclasses
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, cast

from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.chunking import Chunker
from maskgct_plugin.synthesis.length import LengthPlanner, PromptInfo
from maskgct_plugin.synthesis.parsing import Chunk, ParsedText
from maskgct_plugin.synthesis.prompt import Prompt, is_saved_voice
from maskgct_plugin.synthesis.prompt_encoder import PromptEncoder
from maskgct_plugin.synthesis.seeds import choose_seed, derive_seed
from maskgct_plugin.synthesis.voice import AnyVoice, Voice

MAX_BEST_OF = 100


class Options(TypedDict, total=False):
    """See `MaskGCT.synthesize`."""

    voice: AnyVoice | None
    duration: float | None
    speed: float
    seed: int | None
    preset: str | Preset
    language: str
    prompt_language: str | None
    best_of: int
    style_prompt: Prompt | Voice | None
    style_prompt_text: str | None


@dataclass(frozen=True)
class Request:
    """One item of `MaskGCT.synthesize_batch`.

    Attributes:
        text: What to synthesise.
        voice: A `Voice`, or the file of one.
        duration: Seconds of the whole; None estimates them.
        seed: None draws one.
        language: The text's.
        best_of: Samples of each piece, among which the ASR model picks.
        style: A second voice, for the emotion, accent and pace. `voice` then gives the timbre.
        speed: In place of a duration: 0.25 to 4 times the estimated pace.
    """

    text: str
    voice: AnyVoice
    duration: float | None = None
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE
    best_of: int = 1
    style: AnyVoice | None = None
    speed: float = 1


@dataclass(frozen=True)
class PreparedRequest:
    """A request that has been checked, phonemized and split into chunks."""

    voice: Voice  # the prompt of S2A
    style: Voice  # the prompt of T2S; usually the same
    prompt: PromptInfo  # the style's
    chunks: Sequence[Chunk]
    language: str
    seed: int
    preset: Preset
    best_of: int
    is_one_chunk: bool  # whatever `part` takes of it

    def part(self, start: int, count: int) -> "PreparedRequest":
        """Some of its chunks. They give the same audio, with times from the first one's start."""
        return dataclasses.replace(self, chunks=self.chunks[start : start + count])

    def chunk_seed(self, chunk: Chunk, attempt: int) -> int:
        """It depends on the chunk's own phones, so that editing a sentence changes no other."""
        if self.preset.noise == "original" and self.is_one_chunk and not attempt:
            return self.seed
        return derive_seed(self.seed, chunk.phonemized.phones, attempt)


class RequestBuilder:
    def __init__(
        self, checkpoint: Checkpoint, planner: LengthPlanner, prompts: PromptEncoder
    ) -> None:
        self._presets, self._tokenizer = checkpoint.config.presets, checkpoint.tokenizer
        self._planner, self._prompts = planner, prompts

    def build(
        self,
        text: str | ParsedText,
        prompt: Prompt | None,
        prompt_text: str | None,
        options: Options,
    ) -> PreparedRequest:
        """Whatever is wrong with the request is raised here, and not by synthesis."""
        if unknown := sorted(options.keys() - Options.__annotations__):
            raise TypeError(f"there is no option {unknown[0]!r}")
        preset = self._presets.resolve(options.get("preset", DEFAULT_PRESET))
        language, seed = options.get("language", DEFAULT_LANGUAGE), choose_seed(options.get("seed"))
        check_best_of(best_of := options.get("best_of", 1))
        if not isinstance(text, ParsedText):
            text = ParsedText.read(text, language, self._tokenizer)
        voice = style = self.voice(prompt, prompt_text, options)
        if (style_prompt := options.get("style_prompt")) is not None:
            style = self.voice(
                style_prompt,
                options.get("style_prompt_text"),
                {"language": language, "preset": preset},
            )

        info = self.prompt_info(style, with_final_mark=preset.length_rule != "original")
        info = dataclasses.replace(info, longest_seconds=voice.seconds)
        chunker = Chunker(self._tokenizer, self._planner, info, preset)
        chunks = chunker.split(text, options.get("duration"), options.get("speed", 1))
        return PreparedRequest(
            voice, style, info, chunks, text.language, seed, preset, best_of, len(chunks) == 1
        )

    def from_request(self, request: Request, preset: str | Preset) -> PreparedRequest:
        options: Any = {**vars(request), "preset": preset}
        text, style = options.pop("text"), options.pop("style")
        return self.build(
            text, None, None, options | {"style_prompt": style and self._prompts.adopt(style)}
        )

    def voice(
        self, prompt: Prompt | Voice | None, prompt_text: str | None, options: Options
    ) -> Voice:
        """The option `voice`, or else the prompt, which may be a recording or a saved voice."""
        if (voice := options.get("voice")) is not None and prompt is None and prompt_text is None:
            return self._prompts.adopt(voice)
        if voice is not None or prompt is None:
            raise MaskGCTError("give either a prompt or a voice")
        if isinstance(prompt, Voice) or is_saved_voice(prompt):
            return self._prompts.adopt(cast("AnyVoice", prompt))
        # A typed transcript is in the text's language. With none, the ASR model detects it.
        of_text = prompt_text and options.get("language", DEFAULT_LANGUAGE)
        clean = self._presets.resolve(options.get("preset", DEFAULT_PRESET)).clean_prompt
        return self._prompts.voice(
            prompt, prompt_text, options.get("prompt_language") or of_text, clean
        )

    def prompt_info(self, voice: Voice, with_final_mark: bool = True) -> PromptInfo:
        phonemized = self._tokenizer.read(voice.text, voice.language, "prompt text")
        phonemized = self._tokenizer.with_final_mark(phonemized) if with_final_mark else phonemized
        return PromptInfo(phonemized, voice.seconds, voice.semantic_tokens.cpu().numpy())


def check_best_of(best_of: object) -> None:
    if not (isinstance(best_of, numbers.Integral) and 1 <= int(best_of) <= MAX_BEST_OF):
        raise MaskGCTError(f"best_of must be from 1 to {MAX_BEST_OF}, not {best_of!r}")
