"""Text files, as editors save them."""

import functools
import math
import re
from pathlib import Path

import charset_normalizer

from maskgct_plugin.errors import MaskGCTError

# A file that was converted twice ends its lines in several carriage returns and a newline.
LINE_END = re.compile(r"(?<!\r)\r*+\n|\r")
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_CODE_PAGES = {"zh": "gb18030", "ja": "cp932", "ko": "cp949"}
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")


def read_text(
    path: Path, max_megabytes: int = 1, language: str | None = None, encoding: str | None = None
) -> str:
    """If it is not Unicode, it is in `encoding`, or in Windows's code page for `language`."""
    language = (language or "en").lower()[:2]
    code_page = encoding or _CODE_PAGES.get(language, "cp1252")
    try:
        with path.open("rb") as file:
            content = file.read((max_megabytes << 20) + 1)
    except OSError as error:
        raise MaskGCTError(f"cannot read the text file {path}: {error.strerror}") from error
    if len(content) > max_megabytes << 20:
        raise MaskGCTError(f"the text file {path} is over the limit of {max_megabytes} MB")
    if content.startswith(_DOCUMENTS):
        raise MaskGCTError(f"{path} is a document or workbook: save it as plain text or CSV")
    # Valid Unicode always wins. The measure of garble in a code page also counts accents and wide
    # marks, which English has few of.
    garble = math.inf if encoding else 0.2 if language == "en" else 0.6
    decode = functools.partial(charset_normalizer.from_bytes, content)
    found = decode(cp_isolation=_UNICODE, threshold=math.inf) or decode(
        cp_isolation=[code_page], threshold=garble
    )
    if (text := found.best()) is None or "\0" in str(text):
        raise MaskGCTError(
            f"{path} is not plain text in UTF-8, UTF-16 or {code_page}: "
            "save it as UTF-8, or give its --language"
        )
    return str(text)


def read_lines(path: Path, max_megabytes: int, language: str | None = None) -> list[str]:
    return split_lines(read_text(path, max_megabytes, language))


def split_lines(text: str) -> list[str]:
    return LINE_END.split(text)
