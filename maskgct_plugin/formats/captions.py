"""Which words of a caption are said. All are, unless something shows a label or a sound."""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from maskgct_plugin.text import markup

_DASH = re.compile(r"\s*(?:[-–—](?!\d)|>>)\s*")
_LABEL = re.compile(
    r"(?:\[(?P<bracketed>[^][]{1,40})\]\s*:?"
    r"|(?P<name>[^\W\d][\w .'#-]{0,39}?) ?(?P<manner>\([^()]{1,40}\)|\[[^][]{1,40}\])?"
    r"[:：](?!\d|//))\s*"
)
_ROLE = re.compile(
    r"(?:(?:OLD|YOUNG|MALE|FEMALE|TV|RADIO) )?(?:MAN|WOMAN|MEN|WOMEN|BOY|GIRL|CHILD|NARRATOR|VOICE|"
    r"ANNOUNCER|REPORTER|HOST|INTERVIEWER|SPEAKER|OFFICER|OPERATOR|CROWD|ALL|BOTH)(?:[ _]#?\d+)?"
)
_HEADING = re.compile(
    r"\b(?:WARNING|CAUTION|DANGER|NOTE|NOTICE|TIP|HINT|IMPORTANT|REMEMBER|REMINDER|EXAMPLE|UPDATE|"
    r"BREAKING|ATTENTION|ERROR|FACT|MYTH|STEP|RULE|CHAPTER|PART|LESSON|EPISODE|DAY|QUESTION|ANSWER|"
    r"ACHTUNG|HINWEIS|SCHRITT|KAPITEL|ÉTAPE|CHAPITRE|REMARQUE)\b"
)
_MOST_NAME_WORDS = 3
_ASIDE = re.compile(
    r"\([^()]*\)|（[^（）]*）|\[[^][]*\]|【[^【】]*】|(?<![\w*])\*[^*\s][^*]*\*(?![\w*])"
)
_SOUND = re.compile(
    r"\b(?:(?:sigh|laugh|cough|gasp|groan|grunt|sob|sniff|scoff|whisper|scream|shout|pant|moan|yawn|"
    r"cheer|slam|knock|beep|buzz|bark|ring|click|chuckl|giggl|sneez|exhal|inhal|sniffl)(?:e?s|ing)|"
    r"laughter|applause|music|inaudible|indistinct|crosstalk|throat|crying|cries|sobbing|"
    r"lacht|seufzt|musik|rires?|soupire?|musique)\b|[笑叹咳]|音乐|掌声",
    re.IGNORECASE,
)
_MOST_SOUND_WORDS = 4
_SENTENCE_END = re.compile(r"[.?!…:。？！♪)\]）】*][\"'”’»]*$")


@dataclass(frozen=True)
class Line:
    text: str
    voice: str | None = None  # the speaker that the format itself names


@dataclass(frozen=True)
class Caption:
    """One event of a subtitle file."""

    number: int  # its place in the file, from 1
    line: int  # of the file, where its text begins
    start: float
    end: float
    speaker: str
    raw: str  # with its formatting
    lines: Sequence[Line]
    left_out: str = ""

    @property
    def words(self) -> str:
        return " ".join(line.text for line in self.lines)

    def without(self, count: int, kind: str) -> "Caption":
        """Less its first lines, which are named in `left_out` as being of that kind."""
        words = " ".join(line.text for line in self.lines[:count])
        left_out = f"{words} ({kind})" if words else kind
        return dataclasses.replace(self, lines=self.lines[count:], left_out=left_out)


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str  # to be spoken; it may be empty
    left_out: str  # descriptions of sounds
    is_guessed: bool = False  # the speaker's label, from the look of the text
    opens_turn: bool = False  # a dash or ">>" shows that another speaker begins


def find_labels(captions: Iterable[Sequence[Line]], speakers: Collection[str]) -> set[str]:
    """The names in capitals that label speakers in this file, in lower case."""
    sure, likely, counts = set[str](), set[str](), Counter[str]()
    for lines in captions:
        for index, line in enumerate(lines):
            dash = _DASH.match(line.text)
            label = _LABEL.match(line.text, dash.end() if dash else 0)
            if not (label and (name := label["name"]) and name.isupper()):
                continue
            rest, key = line.text[label.end() :], name.casefold()
            is_continued = index and not dash and not _SENTENCE_END.search(lines[index - 1].text)
            if _ROLE.fullmatch(name) or label["manner"]:
                sure.add(key)
            elif _HEADING.search(name) or len(name.split()) > _MOST_NAME_WORDS or is_continued:
                continue
            elif dash:
                sure.add(key)
            elif not rest[:1].islower():
                counts[key] += 1
                after = rest or "".join(other.text for other in lines[index + 1 : index + 2])
                # Capitals set a name apart only from words that are not in capitals.
                if after and not after.isupper():
                    (likely if rest else sure).add(key)
    sure |= {key for key, count in counts.items() if count > 1}
    return sure | (likely if sure or speakers or len(likely) > 1 else set())


def turns(
    lines: Sequence[Line], speaker: str, speakers: Collection[str], labels: Collection[str]
) -> Iterator[Turn]:
    """`speakers` are the user's, and `labels` are from `find_labels`; both are in lower case."""
    groups: list[tuple[str, bool, bool, list[str]]] = []
    is_guessed = False
    for line in lines:
        text = line.text[dash.end() :] if (dash := _DASH.match(line.text)) else line.text
        if label := _LABEL.match(text):
            name = (label["bracketed"] or label["name"]).strip()
            is_given = name.casefold() in speakers
            if is_given or (label["name"] and name.isupper() and name.casefold() in labels):
                manner = f"[{label['manner'][1:-1]}] " if label["manner"] else ""
                speaker, is_guessed, text = name, not is_given, manner + text[label.end() :]
        if line.voice is not None:
            speaker, is_guessed = line.voice, False
        if not groups or groups[-1][0] != speaker:
            groups.append((speaker, is_guessed, bool(dash), []))
        groups[-1][-1].append(text)
    for speaker, is_guessed, opens_turn, parts in groups:
        if (whole := " ".join(" ".join(parts).split())) or is_guessed:
            yield Turn(speaker, *_without_sounds(whole), is_guessed, opens_turn)


def _without_sounds(whole: str) -> tuple[str, str]:
    sounds = []

    def keep(aside: re.Match[str]) -> str:
        inner, (start, end) = aside[0][1:-1].strip(), aside.span()
        before, after = whole[max(0, start - 6) : start].rstrip(), whole[end : end + 2].lstrip()
        stands_apart = (not before or _SENTENCE_END.search(before)) and not (
            after[:1].islower() or after[:1] in tuple(",.?!")
        )
        is_sentence = re.search("[.?!。？！]$", inner) and not inner[0].islower()
        is_named = _SOUND.search(inner) and len(inner.split()) <= _MOST_SOUND_WORDS
        if aside[0][0] == "*":  # which also marks stress: "*Never* again", "I love *music*."
            is_sound = stands_apart and (is_named or inner.islower())
        else:
            is_sound = aside[0][0] in "[【" or stands_apart or is_named
        if is_sound and (aside[0][0] in "[【" or not is_sentence):
            sounds.append(aside[0])
            return " "
        return aside[0]

    said = " ".join(re.sub("[♪♫♬♩]", " ", _ASIDE.sub(keep, whole)).split())
    return (said, " ".join(sounds)) if any(map(str.isalnum, markup.plain(said))) else ("", whole)
