"""Written French to the words that a reader would speak."""

import re
from collections.abc import Sequence

from num2words import num2words

from maskgct_plugin.text import european
from maskgct_plugin.text.european import CLOCK, DATE, FRACTION, ordinal
from maskgct_plugin.text.rules import ROMAN, Rule, roman_value, short_forms, table

_MONTHS = "janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre"
_SHORT_FORMS = table(
    """M.=monsieur, MM.=messieurs, Mr.=monsieur, Mr=monsieur, Mme=madame, Mmes=mesdames,
    Mlle=mademoiselle, Mlles=mesdemoiselles, Dr=docteur, Pr=professeur, Mgr=monseigneur, St=saint,
    Ste=sainte, etc.=et cetera, p. ex.=par exemple, c.-à-d.=c'est-à-dire, cf.=confer, Cf.=confer,
    av. J.-C.=avant Jésus-Christ, apr. J.-C.=après Jésus-Christ, env.=environ, tél.=téléphone,
    bd=boulevard, Cie=compagnie, n°=numéro, N°=numéro, janv.=janvier, févr.=février, avr.=avril,
    juil.=juillet, oct.=octobre, nov.=novembre, déc.=décembre"""
)
_BEFORE_NUMBERS = table(
    """p.=page, pp.=pages, chap.=chapitre, art.=article, vol.=volume, fig.=figure,
    sept.=septembre"""
)
_UNITS = table(
    """mm=millimètres, cm=centimètres, m=mètres, km=kilomètres, m2=mètres carrés, m3=mètres cubes,
    km2=kilomètres carrés, ha=hectares, km/h=kilomètres heure, mg=milligrammes, g=grammes,
    kg=kilos, t=tonnes, ml=millilitres, cl=centilitres, l=litres, L=litres, h=heures, min=minutes,
    s=secondes, V=volts, W=watts, kW=kilowatts, kWh=kilowattheures, Mo=mégaoctets, Go=gigaoctets,
    °C=degrés, °=degrés, M€=millions d'euros"""
)
# A number that ends in one agrees with its noun. These nouns and endings are feminine.
_FEMININE = (
    r"(?:heure|page|fois|nuit|maison|place|chambre|femme|fille|classe|salle|table|pomme|tasse|livre"
    r"|minute|seconde|semaine|tonne|personne|école|ville|voix|ligne|cuillère|pièce|bouteille|équipe"
    r"|\w+(?:tion|sion|ture|ette|ence|ance|née|ité))s?\b"
)
_NUMBERED = r"(?i:chapitre|tome|livre|acte|scène|partie|titre|annexe|article)"


def _ordinal(number: int, is_feminine: bool = False) -> str:
    return "première" if number == 1 and is_feminine else ordinal(number, "fr")


def _feminine(match: re.Match[str]) -> str:
    return re.sub("un$", "une", num2words(int(match[0]), lang="fr"))


def _fraction(match: re.Match[str]) -> str:
    if match[0] == "1/2":
        before, after = match.string[: match.start()], match.string[match.end() :]
        one = "une" if re.match(f" {_FEMININE}", after) else "un"
        return f"{'et' if re.search(r'[0-9] $', before[-2:]) else one} demi"
    part = {"3": "tiers", "4": "quart"}.get(match[2]) or ordinal(match[2], "fr")
    return f"{match[1]} {part}{'s' * (match[1] != '1' and part != 'tiers')}"


_RULES: Sequence[Rule] = (
    (
        r"\b0\d(?:[ .]\d\d){4}\b",
        lambda m: ", ".join(re.sub("^0", "0 ", n) for n in re.split("[ .]", m[0])),
    ),
    *european.FIRST,
    (r"\b(Mmes?|Mlles?|Dr|Pr|Ste?)\.", r"\1"),
    short_forms(_SHORT_FORMS),
    short_forms(_BEFORE_NUMBERS, after=r"(?= ?\d)"),
    (r"\bMe (?=[A-Z])", "maître "),
    (r"(?<=[a-zé])·\w{1,5}(?:·(s))?\b", lambda m: m[1] or ""),  # as in "étudiant·e·s"
    (" +", " "),
    (rf"\b(?!Le\b)({ROMAN})(e|ème|er|re)\b", lambda m: _ordinal(roman_value(m[1]), m[2] == "re")),
    (
        rf"(^|\b{_NUMBERED} |\b[A-Z][a-zé]+ (?=\w\w|V\b))({ROMAN})\b(?![-'])",
        lambda m: f"{m[1]}{roman_value(m[2])}",
    ),
    (DATE, lambda m: f"{int(m[1])} {_MONTHS.split('|')[int(m[2]) - 1]} {m[3]}"),
    (rf"\b1(?= (?:{_MONTHS})\b)|\b1er\b", "premier"),
    (r"\b1[èe]?re\b", "première"),
    (r"\b2n?d(e?)\b", r"second\1"),
    (r"\b(\d{1,4})(?:e|[èe]me)\b", lambda m: ordinal(m[1], "fr")),
    (rf"{CLOCK}(?: ?h ?|:)([0-5]\d)\b", lambda m: f"{int(m[1])} h {int(m[2]) or ''}"),
    (FRACTION, _fraction),
    european.units(_UNITS, lambda number, unit: f"{number} {unit}"),
    (rf"(?<![\d,.])(?<!\d )\d{{0,5}}(?<![179])1(?= {_FEMININE})", _feminine),
    *european.signs("moins", "à", "et", "point"),
    (r"(?<=[a-z])-y\b", "-i"),  # which espeak-ng would take for the letter
)


def normalize(text: str) -> tuple[str, str]:
    """A hyphen before a vowel stays, since it tells espeak-ng of a liaison: "dit-elle"."""
    return european.normalize(text, _RULES, "fr", kept=r"(?<=[^\W\d])-(?=[aeéèêiouhy]|t-)")
