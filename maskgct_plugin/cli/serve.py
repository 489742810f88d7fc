"""Start the studio page, and an OpenAI-compatible speech API over saved voices."""

import argparse
import ipaddress
import os
import socket
from pathlib import Path

from maskgct_plugin.cli import options
from maskgct_plugin.errors import MaskGCTError

KEY_VARIABLE = "MASKGCT_API_KEY"
_SHORTEST_KEY = 12
_OPENING_SECONDS = 3.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    saved = "NAME.safetensors for each voice, from `maskgct voice` (default: %(default)s)"
    add("--voices", type=Path, default=Path("voices"), metavar="DIR", help=saved)
    meant = "the voice that OpenAI's names, such as alloy, mean (default: the first one saved)"
    add("--default-voice", metavar="NAME", help=meant)
    add("--host", default="127.0.0.1", help="any other address needs a key (default: %(default)s)")
    add("--port", type=int, default=7860, help="0 takes a free one (default: %(default)s)")
    add("--api-key", metavar="KEY", help=f"better given as {KEY_VARIABLE}, which others cannot see")
    options.add_lexicon(parser)
    options.add_preset(parser)
    options.add_runtime(parser)


def run(args: argparse.Namespace) -> None:
    key = args.api_key or os.environ.get(KEY_VARIABLE)
    try:
        family, *_, address = socket.getaddrinfo(
            args.host or None, args.port, flags=socket.AI_PASSIVE
        )[0]
        if not ipaddress.ip_address(address[0]).is_loopback and len(key or "") < _SHORTEST_KEY:
            raise MaskGCTError(
                f"serving on {address[0]} needs a key of {_SHORTEST_KEY} characters or more "
                f"in {KEY_VARIABLE}"
            )
        listener = socket.create_server((str(address[0]), args.port), family=family)
    except (OSError, OverflowError) as error:
        raise MaskGCTError(f"cannot listen on {args.host}, port {args.port}: {error}") from error
    with listener:
        try:
            from maskgct_plugin.web.api import Service
            from maskgct_plugin.web.server import serve
            from maskgct_plugin.web.voices import Voices
        except ModuleNotFoundError as error:
            raise MaskGCTError(
                f"serving needs the package {error.name}: pip install '.[web]'"
            ) from error
        voices = Voices(args.voices)
        if args.default_voice:
            voices.load(args.default_voice)
        checkpoint, preset = options.open_model(args)
        (tts := options.load(args, checkpoint)).get_ready(preset)
        if tts.device.type == "cpu":  # a GPU is quick with any sentence
            preset = preset.replace(opening_seconds=_OPENING_SECONDS).with_settings(args.set)
        model = Path(args.model).name
        serve(Service(tts, model, preset, voices, args.default_voice), listener, key)
