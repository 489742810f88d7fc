"""Show how a text will be read, or list what to check in a long one. Loads no weights."""

import argparse
import json
from pathlib import Path

from maskgct_plugin.cli import options

_LINES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = parser.add_mutually_exclusive_group(required=True)
    text.add_argument("text", nargs="?", metavar="TEXT")
    dry = "a dry run, which lists by line all that is doubtful or cannot be said"
    text.add_argument("--text-file", type=Path, metavar="FILE", help=dry)
    options.add_language(parser)
    options.add_lexicon(parser)
    options.add_model(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    if args.text_file:
        _dry_run(args)
        return
    phonemized = options.open_checkpoint(args).tokenizer.read(args.text, args.language)
    if args.json:
        fields = {"text": phonemized.text, "phones": phonemized.phones, "ids": phonemized.ids}
        print(json.dumps(fields, ensure_ascii=False))
    else:
        print("text:  ", phonemized.text)
        print("phones:", *phonemized.phones)
        print("ids:   ", *phonemized.ids)


def _dry_run(args: argparse.Namespace) -> None:
    from maskgct_plugin.synthesis.parsing import TextReader
    from maskgct_plugin.synthesis.proofing import find_doubts

    text = options.text("", args.text_file, args.language)
    tokenizer = options.open_checkpoint(args).tokenizer
    reader = TextReader(text, args.language, tokenizer)
    doubts = find_doubts(reader, tokenizer)
    if args.json:
        print(json.dumps([vars(doubt) for doubt in doubts], ensure_ascii=False))
    else:
        for doubt in doubts:
            lines, more = doubt.lines[:_LINES_SHOWN], len(doubt.lines) - _LINES_SHOWN
            place = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
            place += f" and {more} more" * (more > 0)
            print(f"{place}: {doubt.kind}: {doubt.written} = {doubt.said}")
        print(f"{len(reader.chunks)} pieces can be said, with {len(doubts)} readings to check.")
    reader.raise_faults()
