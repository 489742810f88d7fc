"""Written English to the words that a reader would speak."""

import re
import unicodedata

from maskgct_plugin.text.english.addresses import spell_addresses
from maskgct_plugin.text.english.capitals import LETTER_RULES, NUMERAL_RULES
from maskgct_plugin.text.english.numbers import CURRENCY_SIGNS, spell_numbers
from maskgct_plugin.text.english.sounds import SOUND_RULES, give_phones
from maskgct_plugin.text.rules import Rule, any_of, rewrite, table
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import fold, is_silent

_ABBREVIATIONS = table(
    """mr=mister, mrs=misess, ms=miz, messrs=messers, dr=doctor, drs=doctors, prof=professor,
    mme=madame, mlle=mademoiselle, st=saint, mt=mount, ft=fort, fr=father, sr=sister, rev=reverend,
    msgr=monsignor, hon=honorable, pres=president, gov=governor, sen=senator, rep=representative,
    gen=general, brig=brigadier, col=colonel, maj=major, capt=captain, lt=lieutenant,
    lieut=lieutenant, sgt=sergeant, cpl=corporal, pvt=private, adm=admiral, cmdr=commander,
    det=detective, insp=inspector, supt=superintendent"""
)
TITLES = "|".join(map(str.title, _ABBREVIATIONS))
# These end a name or a phrase, so their dot may also end the sentence.
_CLOSING_ABBREVIATIONS = table(
    """St=street, Dr=drive, Ave=avenue, Rd=road, Blvd=boulevard, Hwy=highway, Ln=lane,
    Apt=apartment, Co=company, Inc=incorporated, Corp=corporation, Ltd=limited, Bros=brothers,
    Dept=department, Univ=university, Jr=junior, Sr=senior, Esq=esquire, etc=et cetera, ibid=ibid,
    et al=et al, Calif=California"""
)
_PHRASES = table(
    """e.g=for example, i.e=that is, btw=by the way, vs=versus, approx=approximately, ph.d=PHD,
    cf=compare, viz=namely, a.k.a=also known as, incl=including, govt=government,
    misc=miscellaneous"""
)
_BEFORE_NUMBERS = table(
    """p=page, pp=pages, fig=figure, figs=figures, vol=volume, ch=chapter, chap=chapter,
    sec=section, art=article, para=paragraph, eq=equation, nos=numbers, ext=extension,
    tel=telephone, max=maximum, min=minimum, est=established, c=circa, ca=circa"""
)
_DAYS = table(
    """Mon=Monday, Tue=Tuesday, Tues=Tuesday, Wed=Wednesday, Thu=Thursday, Thur=Thursday,
    Thurs=Thursday, Fri=Friday, Sat=Saturday, Sun=Sunday"""
)
_DAY = any_of(_DAYS)
_SHORTHAND: tuple[Rule, ...] = (
    (rf"\b({_DAY})\.? ?[-–] ?({_DAY})\b", lambda m: f"{_DAYS[m[1]]} to {_DAYS[m[2]]}"),
    (rf"\b({_DAY})\.?(?=,? (?:\d|[A-Z][a-z]{{2,8}}\.? \d))", lambda m: _DAYS[m[1]]),
    (r"\b(Mon|Tues?|Thu|Thurs?|Fri)\b(?:\.(?= [a-z]|,))?(?! [A-Z])", lambda m: _DAYS[m[1]]),
    (r"\bw/o\b", "without"),
    (r"(?i)\bctrl\b", "control"),
    (r"(?<![\w.])A\. (?=[A-Z]\b\.? [A-Z])", "eigh "),
    (r"\bmc(?= squared)", "M C"),
    (r"\bw/(?= )", "with"),
    (r"\bPh\.?Ds\b", "PH Dees"),
    (
        r"(?<=[a-z\d])\.(?=(?:pdf|txt|csv|docx?|xlsx?|zip|exe|png|jpe?g|html?|json|ya?ml|xml|py|"
        r"wav|mp[34])\b)|(?<= )\.(?=NET\b)",
        " dot ",
    ),
    (r"\b[Vv](?=\d+\.\d)", "version "),
    (r"(?<=[a-z] )v\. (?=[A-Z])", "versus "),
    (r"\b(\d+(?:\.\d+)?) ?x ?(?=\d)", r"\1 by "),
    (r"\b(\d+(?:\.\d+)?)x\b", r"\1 times"),
    (r"\bNo\. ?(?=\d)|(?<!said )(?<!say )(?<!says )\bno\. ?(?=\d)", "number "),
)
_SIGNS = {
    "&": "and",
    "+": "plus",
    "=": "equals",
    "@": "at",
    "%": "percent",
    "°": "degrees",
    "$": "dollars",
    "£": "pounds",
    "€": "euros",
    "¥": "yen",
    "¢": "cents",
    "§": "section",
    "©": "copyright",
}
_OPENERS = r"(?:I|He|She|It|We|You|They|The|This|That|There|Then|But|And|A|In)\b(?!\.)"  # not names
_INNER_DOT = r"(?:\.(?!\s*$| [A-Z]|\.))?"  # a dot that does not end a sentence


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text).replace("№", "No.")
    text = re.sub(r"(?<=\d)[⁻⁰¹²³⁴-⁹]+|(?<=\b[a-ln-z])[²³]|(?<=\bmc)²", _exponent, text)
    text = re.sub(r"…\.+", "…", fold(re.sub("[\u200c\u200d™®]", "", without_margins(text))))
    is_shouted = text.isupper() and len(re.findall(r"[A-Z][A-Z.]*", text)) > 1
    text = rewrite(_expand_abbreviations(spell_addresses(text)), (*_SHORTHAND, *NUMERAL_RULES))
    text = rewrite(text, SOUND_RULES if is_shouted else (*SOUND_RULES, *LETTER_RULES))
    text = spell_signs(text, "en", keep=CURRENCY_SIGNS)
    text = spell_signs(spell_numbers(" ".join(text.split())), "en")
    text = re.sub(r"(?<![Α-ώ])[Α-Ωα-ω](?![Α-ώ])", _greek_letter, text)
    if is_shouted:  # or espeak would spell out IT and US
        text = text.lower()
    text = re.sub(r" [-–] |—|--+", ", ", text)
    text = _drop_loose_apostrophes(text)

    readings = {character: _reading(character) for character in text}
    text = "".join(" " if readings[c] is None else str(readings[c]) for c in text)
    text = re.sub(r" (?=[,.?!;:…])", "", " ".join(text.split()))
    return give_phones(text), "".join(c for c, reading in readings.items() if reading is None)


def _exponent(match: re.Match[str]) -> str:
    return {"²": " squared", "³": " cubed"}.get(match[0], f"^{match[0]}")


def _greek_letter(match: re.Match[str]) -> str:
    return f" {unicodedata.name(match[0], '?').split()[-1].lower().replace('lamda', 'lambda')} "


def _reading(character: str) -> str | None:
    if character.isalpha() or character in " ,.?!;:'…":
        return character
    if character in _SIGNS:
        return f" {_SIGNS[character]} "
    return " " if is_silent(character) else None


def _expand_abbreviations(text: str) -> str:
    """A title is one only before a name: "Dr Green", but not "Elm Dr" or "rev up"."""
    text = re.sub(
        rf"\b((?i:{'|'.join(map(re.escape, _PHRASES))}))\b(?:\.(?= ?\S))?",
        lambda m: _PHRASES.get(m[1].lower(), m[1]),
        text,
    )
    text = re.sub(
        rf"\b({TITLES})\b(?:\.|(?<!Rep)(?<!Det)(?<!Sen)) (?=[A-Z])(?!{_OPENERS})"
        r"|\b(mrs?|Mrs?|MRS?|dr|DR)\b(?:\.(?= ?\S))?",
        lambda m: _ABBREVIATIONS[(m[1] or m[2]).lower()] + " " * bool(m[1]),
        text,
    )
    text = re.sub(
        rf"\b({'|'.join(_CLOSING_ABBREVIATIONS)})\b(?![-']){_INNER_DOT}",
        lambda m: _CLOSING_ABBREVIATIONS[m[1]],
        text,
    )
    text = re.sub(
        rf"(?<![\w.])((?i:{'|'.join(_BEFORE_NUMBERS)}))\. ?(?=\d|[IVX]{{2}})"
        r"(?<!\bC\. )(?<!\d min\. )",
        lambda m: f"{_BEFORE_NUMBERS.get(m[1].lower(), m[1])} ",
        text,
    )
    text = re.sub(rf"(?<![\w.])([B-HJ-Z])\. (?=[A-Z])(?!{_OPENERS})", r"\1 ", text)  # an initial
    return re.sub(rf"\b([A-Z](?:\.[A-Z])+)\b{_INNER_DOT}", lambda m: m[1].replace(".", ""), text)


def _drop_loose_apostrophes(text: str) -> str:
    """Keep those inside words and those that pair up as quotes; not that of "the dogs' bowls"."""
    loose, opening = set(), None
    for match in re.finditer(r"(?<!\w)'|'(?!\w)", text):
        at = match.start()
        loose.add(at)
        if text[at + 1 : at + 2].isalpha():
            opening = at
        elif opening is not None:
            loose -= {opening, at}
            opening = None
    return "".join(character for at, character in enumerate(text) if at not in loose)
