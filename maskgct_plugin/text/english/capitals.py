"""Words in capitals: an acronym to spell, a Roman numeral, or a word that is only stressed."""

import re

from maskgct_plugin.text.respellings import RESPELLINGS
from maskgct_plugin.text.rules import (
    ROMAN,
    UNPRONOUNCEABLE,
    Rule,
    one_of,
    roman_value,
)

# espeak-ng spells out most words in capitals that have up to three letters.
_SHORT_WORDS = frozenset(
    re.findall(
        r"\w+",
        """ace act add age ago ah aid aim air all an and ant any are arm art as ask at ate axe bad
        bag ban bar bat bay be bed bee beg bet bid big bin bit bow box boy bug bus but buy by bye
        cab can cap car cat cow cry cup cut dad day did die dig dim do dog dot dry due ear eat egg
        end eye fan far fat fax fed fee few fit fix fly fog for fox fun gap gas get go god got gun
        guy ha had has hat he hen her hey hi hid him his hit hot how huh ice if ill in ink is its
        jam jet job joy key kid law lay leg let lid lie lip lit log lot low mad man map max may me
        men met min mix mom mud mum my net new no nor not now nut odd of off oh oil old on one or
        our out owe own pay pen pet pie pig pin pop pot put ram ran rat raw red rid rip row run sad
        sat saw say sea see set she shy sin sir sit six sky so son sum sun tab tag tap tax tea ten
        the tie tip to toe too top toy try two up use van war was way we web wet why win won wow yes
        yet you zip zoo""",
    )
)
# These are acronyms too. They are words only beside other words in capitals.
_EITHER = "IT|US|WHO|AM|LED"
_NUMBERED = (
    "chapter|part|book|volume|act|scene|section|phase|stage|type|war|canto|appendix|article|annex|"
    "bowl|class|grade|level|title|episode|table|plate|psalm|mark|division|series|vatican|apollo"
)
_RULERS = (
    "Henry|Edward|George|Richard|William|Charles|James|Elizabeth|Mary|Louis|Philip|Frederick|"
    "Napoleon|Peter|Catherine|Alexander|Nicholas|Ivan|Francis|Ferdinand|Leopold|Wilhelm|Otto|"
    "Ramses|Paul|Pius|Leo|Benedict|Gregory|Innocent|Clement|Urban|John"
)
_LABELLED = (
    "plan|vitamin|grade|type|option|exhibit|appendix|annex|hepatitis|series|row|gate|"
    "block|platform|letter|group|class|section|point|model|slot|figure|table|team|"
    "terminal"
)
# espeak-ng takes these for words, though they are spelled.
_SPELLED = one_of("ACLU IAEA OECD USDA UEFI ESPN ADHD AARP")
_ALONE = r"\b(?!'(?!s\b)\w|-\w|\.\w)"
_LETTER_A = "eigh"  # espeak-ng reads "A" as the article


def _cardinal(match: re.Match[str]) -> str:
    return f"{match[1]}{roman_value(match[2])}"


def _ordinal(match: re.Match[str]) -> str:
    return f"{match[1]}the {roman_value(match[2])}th"


def _spelled(letters: str) -> str:
    return " ".join(
        _LETTER_A if letter == "A" else letter for letter in letters if letter.isalpha()
    )


def _phrase(match: re.Match[str]) -> str:
    """A row of acronyms has no ordinary short word among them."""
    words = re.findall(r"[\w']+", match[0])
    is_speech = any(word.lower() in _SHORT_WORDS or "'" in word or len(word) > 4 for word in words)
    if not is_speech and not re.fullmatch(r"\w{4} (?:IT|US)", match[0]):
        return match[0]
    return re.sub(
        r"[\w']+", lambda w: w[0].lower() if _is_word(w[0], len(words)) else w[0], match[0]
    )


def _is_word(word: str, among: int) -> bool:
    return (
        len(word) > 3
        or word.lower() in _SHORT_WORDS
        or (bool(re.fullmatch(_EITHER, word)) and (among > 2 or word in ("IT", "WHO", "AM")))
    )


# They give digits, and so come before the numbers are spelled.
NUMERAL_RULES: tuple[Rule, ...] = (
    (r"^(\W*)(I)(?=\. [A-Z][a-z]+(?: [a-z]+)*$)", _cardinal),
    (rf"^(\W*)(?!I\W*$(?<!\.)|[LX]\b(?!\.?$))({ROMAN})(?=\.?$|(?<=[IVX]{{2}})[.:] )", _cardinal),
    (rf"\b((?i:{_NUMBERED}) )(?!I(?<!War I) [a-z]|[LX] [a-z])({ROMAN}){_ALONE}", _cardinal),
    (rf"\b((?i:{_NUMBERED}|page) )(?!i [a-z]|li?\b)({ROMAN.lower()}){_ALONE}", _cardinal),
    (rf"\b((?:{_RULERS}) )(?!I\b)({ROMAN}){_ALONE}(?!(?<= [VXL])\. [A-Z])", _ordinal),
    (rf"((?:^|\b(?:King|Queen|Pope|Tsar|Emperor|of|under) )(?:{_RULERS}) )(I){_ALONE}", _ordinal),
    (rf"\b((?:{_RULERS}) )(I){_ALONE}(?! [a-z]|\. [A-Z])", _ordinal),
    (r"\b([A-Z][a-z]+ (?:[A-Z]\.? )?[A-Z][a-z]+,? )(II|III|IV)\b", _ordinal),
    (
        rf"((?<=[a-z,] )[A-Z][a-z]+ |^(?!An? |The )[A-Z][a-z]+ )(?!XL\b|LI\b)(?=\w\w)({ROMAN})\b",
        _cardinal,
    ),
    (r"\bIV\b", "I V"),
    (rf"\b()(?!XL\b|XXX?L?\b|LI\b)(?=\w\w)({ROMAN})\b", _cardinal),
)
LETTER_RULES: tuple[Rule, ...] = (
    *RESPELLINGS["en"],
    (rf"\b(?:{_SPELLED}|{UNPRONOUNCEABLE})\b", lambda m: _spelled(m[0])),
    (r"(?<=\b[A-D])-(?=[ ,.]|$)(?! (?:and|or|to) [A-Z]-)", " minus"),
    (r"\b[A-Z](?:-[A-Z]){2,}\b", lambda m: _spelled(m[0])),
    (r"\b([A-Z]{1,2})&([A-Z]{1,2})\b", lambda m: f"{_spelled(m[1])} and {_spelled(m[2])}"),
    (rf"\b((?i:{_LABELLED}) )A\b(?!')", rf"\1{_LETTER_A}"),
    (
        r"(?<=[a-z] )A\b(?! [A-Z]|['$])|\bA(?=-?\d|[-/+](?![a-z]+ing))|(?<=\d)A\b",
        f" {_LETTER_A} ",
    ),
    (r"\b([Tt]he) WHO\b", r"\1 W H O"),
    (r"(?<!the )(?<!The )\b(?:[A-Z][A-Z']+|I|A)(?:,? (?:[A-Z][A-Z']+|I|A)\b)+", _phrase),
    (
        r"(?<![\w.])[A-Z]{2,3}\b(?!\.\w)",
        lambda m: m[0].lower() if m[0].lower() in _SHORT_WORDS else m[0],
    ),
    (r"\b(to|of|with|for|about|from) US\b(?! [a-z])", r"\1 us"),
)
