"""Turn SRT, WebVTT or ASS subtitles into one track, or into a video's new track."""

import argparse
import codecs
from pathlib import Path

from maskgct_plugin.choices import MAX_SPEED
from maskgct_plugin.cli import options
from maskgct_plugin.errors import warn

_TROUBLES_SHOWN, _ROUTINE_NOTES_SHOWN = 20, 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subtitles", type=Path, metavar="SUBTITLES")
    kinds = "audio; or with a video as --source, .mp4, .mov, .mkv or .webm"
    add("--out", type=Path, required=True, metavar="FILE", help=kinds)
    options.add_voice(parser, required=False)
    labelled = "a recording or saved voice for the cues with that label; give it for each"
    add("--speaker", type=speaker, action="append", default=[], metavar="NAME=FILE", help=labelled)
    add("--source", type=Path, metavar="FILE", help="the original, whose sound stays, ducked")
    lent = "the original's subtitles, by which it lends its voices and manner"
    add("--source-subtitles", type=Path, metavar="FILE", help=lent)
    add("--source-language", metavar="LANGUAGE", help="(default: --prompt-language, or --language)")
    under = "music and effects in place of the source's sound, or `none` for speech alone"
    add("--background", type=background, metavar="FILE", help=under)
    add("--encoding", type=encoding, help="of subtitles that are not Unicode, such as gbk")
    fastest = "the fastest pace to which a long cue is sped up (default: %(default)s)"
    add("--max-speed", type=float, default=MAX_SPEED, metavar="X", help=fastest)
    add("--force", action="store_true", help="synthesise every cue again, though OUT.cues has it")
    options.add_synthesis(parser)


def speaker(text: str) -> tuple[str, Path]:
    name, file = text.split("=", 1)
    return name.strip(), Path(file).expanduser()


def background(text: str) -> Path | str:
    return text if text == "none" else Path(text)


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(name) from error
    return codecs.lookup(name).name


def run(args: argparse.Namespace) -> None:
    from maskgct_plugin.formats.subtitles import read_cues

    report, cache = (Path(f"{args.out}{end}") for end in (".report.csv", ".cues"))
    named = [(f"the voice of {name}", file) for name, file in args.speaker]
    options.check_inputs_are_kept(args, [args.out, report], named)
    _check_output(args)
    options.check_voices(args)
    read_cues(args.subtitles, args.language, args.encoding)

    checkpoint, preset = options.open_model(args)
    tts = options.load(args, checkpoint)
    speakers = {
        name: tts.resolve_voice(file, prompt_language=args.prompt_language, preset=preset)
        for name, file in args.speaker
    }
    same = "source source_subtitles background language encoding speed max_speed seed best_of force"
    dub = tts.dub(
        args.subtitles,
        tts.resolve_voice(**options.voice(args), preset=preset)
        if args.prompt or args.voice
        else None,
        speakers=speakers,
        source_language=args.source_language or args.prompt_language,
        cache=cache,
        preset=preset,
        **{name: getattr(args, name) for name in same.split()},
    )
    dub.save(args.out)
    dub.save_report(report)
    troubles = [result for result in dub.cues if result.needs_attention]
    routine = [result for result in dub.cues if result.notes and not result.needs_attention]
    for result in troubles[:_TROUBLES_SHOWN]:
        warn(f"{result.place}: {'; '.join(result.notes)}")
    for result in routine[:_ROUTINE_NOTES_SHOWN]:
        print(f"Note: {result.place}: {'; '.join(result.notes)}")
    new = sum(result.is_new for result in dub.cues)
    print(
        f"Wrote {args.out}: {len(dub.cues)} cues, {new} synthesised, "
        f"{sum(bool(result.cue.text) for result in dub.cues) - new} reused, "
        f"{len(troubles)} in need of attention, {len(routine)} with routine notes in {report}; "
        f"{options.describe(args, tts, dub.seed, None)}"
    )


def _check_output(args: argparse.Namespace) -> None:
    """Refuse now what `Dub.save` would refuse after the whole dub."""
    from maskgct_plugin.audio.background import read_format
    from maskgct_plugin.audio.output import check_capacity, check_output
    from maskgct_plugin.audio.video import Picture, check_video, is_video

    if is_video(args.out):
        check_video(args.source, args.out)
        return
    check_output(args.out)
    path, role = (args.background, "background") if args.background else (args.source, "source")
    if isinstance(path, Path) and ((picture := Picture.find(path)) is None or picture.has_sound):
        check_capacity(args.out, *read_format(path, f"the {role}")[:2])
