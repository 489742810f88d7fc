"""Written English to the words that a reader would speak."""

import re
import unicodedata

from maskgct_plugin.text.addresses import spell_addresses
from maskgct_plugin.text.english.capitals import LETTER_RULES, NUMERAL_RULES
from maskgct_plugin.text.english.money import CURRENCY_SIGNS
from maskgct_plugin.text.english.numbers import spell_numbers
from maskgct_plugin.text.english.shorthand import SHORTHAND_RULES
from maskgct_plugin.text.english.sounds import SOUND_RULES, give_phones
from maskgct_plugin.text.english.units import COMPASS
from maskgct_plugin.text.rules import one_of, rewrite, table
from maskgct_plugin.text.signs import spell_signs, without_margins
from maskgct_plugin.text.symbols import fold, is_silent

_ABBREVIATIONS = table(
    """mr=mister, mrs=misess, ms=miz, messrs=messers, dr=doctor, drs=doctors, prof=professor,
    mme=madame, mlle=mademoiselle, st=saint, mt=mount, ft=fort, fr=father, sr=sister, rev=reverend,
    msgr=monsignor, hon=honorable, pres=president, gov=governor, sen=senator, rep=representative,
    gen=general, brig=brigadier, col=colonel, maj=major, capt=captain, lt=lieutenant,
    lieut=lieutenant, sgt=sergeant, cpl=corporal, pvt=private, adm=admiral, cmdr=commander,
    det=detective, insp=inspector, supt=superintendent, rt=right, cllr=councillor, atty=attorney,
    asst=assistant, revd=reverend, gens=generals, sens=senators, reps=representatives"""
)
TITLES = "|".join(map(str.title, _ABBREVIATIONS))
# These end a name or a phrase, so their dot may also end the sentence.
_CLOSING_ABBREVIATIONS = table(
    """St=street, Dr=drive, Ave=avenue, Rd=road, Blvd=boulevard, Hwy=highway, Ln=lane,
    Apt=apartment, Co=company, Inc=incorporated, Corp=corporation, Ltd=limited, Bros=brothers,
    Dept=department, Univ=university, Jr=junior, Sr=senior, Esq=esquire, etc=et cetera, ibid=ibid,
    et al=et al, Calif=California, Fla=Florida, Ariz=Arizona, Colo=Colorado, Mich=Michigan,
    Pkwy=parkway, Ct=court, Sq=square, Bldg=building, Assn=association, dept=department"""
)
_PHRASES = table(
    """e.g=for example, i.e=that is, btw=by the way, vs=versus, approx=approximately, ph.d=PHD,
    cf=compare, viz=namely, a.k.a=also known as, incl=including, govt=government,
    misc=miscellaneous, excl=excluding, esp=especially, avg=average, qty=quantity"""
)
_BEFORE_NUMBERS = table(
    """p=page, pp=pages, fig=figure, figs=figures, vol=volume, ch=chapter, chap=chapter,
    sec=section, art=article, para=paragraph, eq=equation, nos=numbers, ext=extension,
    tel=telephone, max=maximum, min=minimum, est=established, c=circa, ca=circa, b=born, d=died,
    rm=room, ref=reference, ver=version, vols=volumes"""
)
_REGIONS = one_of("Carolina Dakota Virginia Korea Africa America Asia Sudan Yorkshire")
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
# These begin a sentence, and are no names.
_OPENERS = (
    one_of(
        """I He She It We You They The This That These Those There Then But And A An In On At If As
        When What Why How His Her Its Our Their My Your Some Most Many Nobody However Yet After"""
    )
    + r"\b(?!\.)"
)
_INNER_DOT = rf"(?:\.(?![\"”']?$|[\"”']? [\"“']?{_OPENERS}|\.))?"  # one that ends no sentence


def normalize(text: str) -> tuple[str, str]:
    """The words and marks to be read, and the characters for which there is no reading."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text).replace("№", "No.")
    text = re.sub(r"(?<=\d)[⁻⁰¹²³⁴-⁹]+|(?<=\b[a-ln-z])[²³]|(?<=\bmc)²", _exponent, text)
    text = re.sub(r"…\.+", "…", fold(re.sub("[\u200c\u200d™®]", "", without_margins(text))))
    is_shouted = text.isupper() and len(re.findall(r"[A-Z][A-Z.]*", text)) > 1
    text = _expand_abbreviations(spell_addresses(text, "en"))
    text = rewrite(text, (*SHORTHAND_RULES, *NUMERAL_RULES))
    text = rewrite(text, SOUND_RULES if is_shouted else (*SOUND_RULES, *LETTER_RULES))
    text = spell_signs(text, "en", keep=CURRENCY_SIGNS)
    text = spell_signs(spell_numbers(" ".join(text.split())), "en")
    text = re.sub(r"(?<![Α-ώ])[Α-Ωα-ω](?![Α-ώ])", _greek_letter, text)
    if is_shouted:  # or espeak would spell out IT and US
        text = text.lower()
    text = re.sub(r" [-–] |—+|--+", ", ", text)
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
    if re.search(r"\b(?:Mme|Mlle|Madame|Mademoiselle|M\. de)\b", text):  # or it is an initial
        text = re.sub(r"(^\W*|\b[a-z]+ |, )M\.(?= )", r"\1monsieur", text)
    text = re.sub(
        rf"\b({TITLES})\b(?:\.|(?<!Rep)(?<!Det)(?<!Sen)(?<!Gen(?= [XYZ]\b)))"
        rf" (?=[A-Z])(?!{_OPENERS})"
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
        r"(?<!\b[B-DP]\. )(?<!\d min\. )",
        lambda m: f"{_BEFORE_NUMBERS.get(m[1].lower(), m[1])} ",
        text,
    )
    text = re.sub(rf"\b([NSEW])\.? (?={_REGIONS})", lambda m: f"{COMPASS[m[1]]} ", text)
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
