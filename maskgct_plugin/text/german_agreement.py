"""German ordinals, fractions and "1", which agree with their noun in gender and case."""

import re

from maskgct_plugin.text.european import FRACTION, ordinal
from maskgct_plugin.text.rules import ROMAN, Rule, following, one_of, preceding, roman_value

MONTH = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
# How nouns end, so that compounds match too. The others are taken to be masculine.
_NEUTER = one_of(
    """jahr jahrhundert jahrtausend kind buch mal spiel tor album kapitel semester jubiläum quartal
    geschoss stück glas gramm kilo prozent grad watt volt byte ei chen haus zimmer blatt paar ende
    rennen drittel viertel pfund regiment bataillon konzert auto bier paket"""
)
_FEMININE = one_of(
    """e ung [hk]eit ion schaft tät ie person nacht frau liga zeit hand zahl zwiebel kartoffel gabel
    tafel stadt fahrt art tür nummer"""
)
# After a number and a dot these show an ordinal, and not the end of a sentence.
_RANKED = one_of(
    rf"""{MONTH} Stock(?:werk)? Etage \w*[gG]eschoss Platz Rang Preis Auflage Ausgabe Geburtstag
    Jahrestag Jubiläum Jahrhunderts? \w*[lL]iga Klasse Quartal Halbjahr Halbzeit Runde Minute
    Spieltag Etappe Kapitel Teil Akt Satz Advent Weltkriegs? Semester Lebensjahr(?:es)? Gang FC"""
)
_DATIVE = one_of("in an auf mit nach seit bei von zu aus vor ab unter während innerhalb")
_ACCUSATIVE = one_of("für um durch ohne gegen über")
_POSSESSIVE = one_of("[mdsk]?ein ihr unser euer eur")
# The ending of an ordinal after each word. After the others it shows the gender.
_ENDINGS = {
    "e": rf"der|die|das|ans|ins|aufs|fürs|jede[rs]?|diese[rs]?|{_POSSESSIVE}e",
    "en": rf"am|im|vom|zum|zur|beim|de[mns]|bis|ab|seit|(?:jed|dies)e[mn]|{_POSSESSIVE}e[mnrs]",
}
_STRONG_ENDINGS = {"masculine": "er", "feminine": "e", "neuter": "es"}
_DETERMINER = "|".join([*_ENDINGS.values(), _POSSESSIVE])
# The second date of "am 24. Dezember und 31. Dezember" keeps the case of the first.
_AFTER_DATIVE_ARTICLE = rf"\b{_DATIVE} (?:der|jeder|dieser) $|\b(?:am|vom) \S+ \w+ (?:und|oder) $"
_JOINS = "(?: ?[-–] ?|/|, | und | bis | oder )"
_LABELS = one_of("Gleis Platz Rang Nummer Seite Kapitel Stufe Schritt Linie Formel Absatz Punkt")
_QUEENS = one_of("Elisabeth Elizabeth Katharina Maria Margrethe Victoria Isabella")


def gender(noun: str) -> str:
    if re.search(rf"(?i)(?<!ch){_NEUTER}$", noun) and not re.search(
        r"(?i)\w{2}ei$|runde$|kunde$", noun
    ):
        return "neuter"
    return "feminine" if re.search(rf"(?i){_FEMININE}$", noun) else "masculine"


def _noun_after(match: re.Match[str]) -> str:
    noun = re.match(r" ?(?:[a-zäöüß]+e[mnrs]? )?([A-ZÄÖÜ]\w*)", following(match))
    return noun[1] if noun else ""


def adjective_ending(match: re.Match[str]) -> str:
    """For an adjective in the place of the match."""
    before, noun_gender = preceding(match).lower(), gender(_noun_after(match))
    is_genitive = before.endswith(" der ") and noun_gender == "feminine"
    if is_genitive or re.search(_AFTER_DATIVE_ARTICLE, before):
        return "en"
    if re.search(rf"\b{_DATIVE} $", before) and not before.endswith("ab "):
        return "er" if noun_gender == "feminine" else "em"
    endings = (end for end, words in _ENDINGS.items() if re.search(rf"\b(?:{words}) $", before))
    return next(endings, _STRONG_ENDINGS[noun_gender])


def _ordinals(match: re.Match[str]) -> str:
    """One, or several that share their ending: "vom 3. bis 5. Mai"."""
    if not (
        re.search(rf"\b(?i:{_DETERMINER}) $", preceding(match))
        or re.match(rf" ?(?:{_RANKED}\b|[a-zäöü])", following(match))
    ):
        return match[0]
    ending = adjective_ending(match)
    said = re.sub(r"\. ?[-–] ?", ". bis ", match[0]).replace("./", ". und ")
    return re.sub(r"(\d+)\.", lambda m: ordinal(m[1], "de")[:-1] + ending, said) + " "


def _ruler(match: re.Match[str]) -> str:
    is_queen = re.fullmatch(_QUEENS, match[1])
    named = r" (?:[A-ZÄÖÜ]\w+ ){0,2}$"
    if match[1].endswith("s") and re.fullmatch(f"{_QUEENS}s|(?!.*(?:us|es|as)$).*", match[1]):
        article, ending = "der" if re.match(_QUEENS, match[1]) else "des", "n"
    elif re.search(rf"\b(?i:{_DATIVE}){named}", preceding(match)):
        article, ending = "der" if is_queen else "dem", "n"
    elif not is_queen and re.search(rf"\b(?i:{_ACCUSATIVE}){named}", preceding(match)):
        article, ending = "den", "n"
    else:
        article, ending = "die" if is_queen else "der", ""
    number = ordinal(roman_value(match[2]), "de").capitalize()
    return f"{match[1]} {article} {number}{ending}{'.' * (not following(match))}"


def _article(match: re.Match[str], noun_gender: str) -> str:
    """The indefinite article for an amount. Most amounts are objects, not subjects."""
    before = preceding(match).lower()
    if re.search(rf"\b(?!auf|zu(?<=bis zu)){_DATIVE} (?:etwa |zirka |nur |rund )?$", before):
        return "einer" if noun_gender == "feminine" else "einem"
    if noun_gender != "masculine":
        return "eine" if noun_gender == "feminine" else "ein"
    is_recipe = re.search(r"[a-zäöü][elr]n\W?$", match.string[-4:])  # it ends in an infinitive
    is_subject = re.search(r"\b(?:ist|sind|war|als) $|= $", before) or not (before or is_recipe)
    is_price = _noun_after(match) == "Euro" and not re.search(rf"\b{_ACCUSATIVE} $", before)
    return "ein" if is_subject or is_price else "einen"


def _one(match: re.Match[str]) -> str:
    if re.search(rf"\b{_LABELS} $", preceding(match)):
        return match[0]
    noun = _noun_after(match)
    return "ein" if noun == "Uhr" else _article(match, gender(noun))


def _fraction(match: re.Match[str]) -> str:
    if match[0] != "1/2":
        part = ordinal(match[2], "de").removeprefix("ein").capitalize()
        return f"{_article(match, 'neuter') if match[1] == '1' else match[1]} {part}l"
    if re.search(r"\d $", preceding(match)):
        return "einhalb"
    noun_gender = gender(_noun_after(match))
    article = _article(match, noun_gender)
    ending = _STRONG_ENDINGS[noun_gender] if article in ("ein", "eine") else "en"
    return f"{article} halb{ending}"


ORDINAL_RULES: tuple[Rule, ...] = (
    (rf"\b(?!(?i:{_DETERMINER})\b)([A-ZÄÖÜ][a-zäöü]+) ({ROMAN})\.", _ruler),
    (rf"(?<=[a-z] )({ROMAN})\.(?= [A-ZÄÖÜ])", lambda m: f"{roman_value(m[1])}."),
    (
        rf"(?<![\w.,:])\d{{1,3}}\.(?:{_JOINS}\d{{1,3}}\.){{0,9}}(?= ?[^\W\d]|,)",
        _ordinals,
    ),
)
AMOUNT_RULES: tuple[Rule, ...] = (
    (FRACTION, _fraction),
    (r"\b1 einhalb", "eineinhalb"),
    (r"(?<![\w.,])1(?= (?:bis|oder) \d (?!Uhr)[A-ZÄÖÜ])", "ein"),
    (r"(?<![\w.,])(?<!\d )(?<!\d bis )(?<!\d zu )1(?= [A-ZÄÖÜ]\w)", _one),
)
