"""A video with one more sound track. Its picture, other tracks, chapters and fonts are copied."""

import heapq
import io
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from maskgct_plugin.audio.containers import open_container
from maskgct_plugin.audio.language_tags import language_tag
from maskgct_plugin.audio.mixing import Mix
from maskgct_plugin.audio.output import LOSSY_PEAK, SYNTHETIC
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, first_line, warn
from maskgct_plugin.files import atomic_path, check_folder

# Each one's container, and the codec of the new track.
VIDEO_FORMATS = {
    ".mp4": ("mp4", "aac"),
    ".mov": ("mov", "aac"),
    ".mkv": ("matroska", "aac"),
    ".webm": ("webm", "libopus"),
}
_USUAL_RATE = 48_000  # for a track whose own rate the codec lacks
_CHANNEL_BIT_RATE = 80_000
_LAYOUTS = "mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"
_ENCODER_OPTIONS = {"aac": {"aac_coder": "fast"}}  # in half the time of the default


@dataclass(frozen=True)
class Picture:
    seconds: float | None  # None if the file does not state them
    has_sound: bool
    is_dubbed: bool  # by this package, so that its first sound track is the dub

    @classmethod
    def find(cls, path: Path) -> "Picture | None":
        """None if the file is not a video. An album's cover does not make it one."""
        try:
            with _open(path) as file:
                if all(s.disposition & Disposition.attached_pic for s in file.streams.video):
                    return None
                seconds = file.duration and file.duration / av.time_base
                return cls(seconds, bool(file.streams.audio), SYNTHETIC in file.metadata.values())
        except (av.FFmpegError, ValueError, OSError):
            return None


def is_video(path: Path) -> bool:
    """By its name, as an output is judged."""
    return path.suffix.lower() in VIDEO_FORMATS


def check_video(source: Path | None, out: Path) -> Path:
    """Refuse now what `write_video` would refuse after the whole dub. Returns the source."""
    if not source:
        raise MaskGCTError(f"{out} is a video: give the one to copy as --source")
    check_folder(out.parent)
    try:
        original = _open(source)
    except (av.FFmpegError, ValueError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged, or not a video"
        raise MaskGCTError(f"cannot read the source {source}: {cause}") from error
    try:
        with original, av.open(io.BytesIO(), "w", _format(out)) as result:
            if not Picture.find(source):
                raise MaskGCTError(f"{source} has no picture, so {out} cannot be a video")
            _copy_streams(original, result)
    except (av.FFmpegError, ValueError, OSError) as error:
        raise MaskGCTError(_refusal(source, out, error)) from error
    return source


def write_video(source: Path, out: Path, mix: Mix, language: str) -> None:
    """The new track is the first of the sound tracks, and the default."""
    if mix.channels > len(_LAYOUTS):
        raise MaskGCTError(f"{out} cannot hold {mix.channels} channels; a .wav file can")
    try:
        with (
            atomic_path(out) as scratch,
            _open(source) as original,
            av.open(scratch.absolute(), "w", _format(out)) as result,
        ):
            codec = av.Codec(VIDEO_FORMATS[out.suffix.lower()][1], "w")
            rate = mix.rate if mix.rate in (codec.audio_rates or ()) else _USUAL_RATE
            options = _ENCODER_OPTIONS.get(codec.name)
            track: Any = result.add_stream(
                codec.name, rate, options, layout=_LAYOUTS[mix.channels - 1]
            )
            track.bit_rate, track.disposition = (
                _CHANNEL_BIT_RATE * mix.channels,
                Disposition.default,
            )
            track.metadata.update(title="Dub", language=language_tag(language, _format(out)))
            result.metadata.update(original.metadata, comment=SYNTHETIC)
            copies = _copy_streams(original, result)
            for stream in original.streams.data:
                # MP4's muxer writes these two again, from the chapters and the metadata.
                if stream.metadata.get("timecode") is None and stream.name != "bin_data":
                    warn(
                        f"the data track {stream.index} of {source} is not copied",
                        IncompleteWarning,
                    )
            offset = round((original.start_time or 0) / av.time_base * mix.rate)
            packets = _copied(original, copies), _encoded(track, mix, max(offset, 0))
            for packet in heapq.merge(*packets, key=lambda p: (p.dts or p.pts or 0) * p.time_base):
                result.mux(packet)
    except (av.FFmpegError, ValueError) as error:
        raise MaskGCTError(_refusal(source, out, error)) from error


def _open(source: Path) -> Any:
    return open_container(source.absolute())


def _format(out: Path) -> str:
    return VIDEO_FORMATS[out.suffix.lower()][0]


def _refusal(source: Path, out: Path, error: Exception) -> str:
    return f"cannot copy {source} into {out} ({first_line(error)}); .mkv holds the most kinds"


def _copy_streams(original: Any, result: Any) -> dict[int, Any]:
    copies = {}
    for stream in (*original.streams.video, *original.streams.audio, *original.streams.subtitles):
        copies[stream.index] = copy = result.add_stream_from_template(stream, opaque=True)
        copy.metadata.update(stream.metadata)
        copy.disposition = (
            stream.disposition & ~Disposition.default
            if stream.type == "audio"
            else stream.disposition
        )
    for attachment in original.streams.attachments:
        if result.format.name != "matroska":
            raise ValueError(f"it has no place for the attachment {attachment.name}")
        result.add_stream_from_template(attachment)
    result.set_chapters(original.chapters())
    return copies


def _copied(original: Any, copies: dict[int, Any]) -> Iterator[Any]:
    for packet in original.demux():
        if packet.size and packet.stream.index in copies:
            packet.stream = copies[packet.stream.index]
            yield packet


def _encoded(track: Any, mix: Mix, position: int) -> Iterator[Any]:
    for block in mix.blocks(ceiling=LOSSY_PEAK):
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", track.layout.name)
        frame.rate, frame.pts, frame.time_base = mix.rate, position, Fraction(1, mix.rate)
        yield from track.encode(frame)
        position += len(block)
    yield from track.encode(None)
