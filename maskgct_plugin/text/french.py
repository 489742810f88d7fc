"""Written French to the words that a reader would speak."""

import re
from collections.abc import Sequence

from num2words import num2words

from maskgct_plugin.text import european
from maskgct_plugin.text.european import CLOCK, DATE, DAY, FRACTION, MONTH, ordinal
from maskgct_plugin.text.rules import (
    ROMAN,
    Rule,
    following,
    one_of,
    preceding,
    rewrite,
    roman_value,
    short_forms,
    table,
)

_MONTHS = "janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre"
_SHORT_FORMS = table(
    """M.=monsieur, MM.=messieurs, Mr.=monsieur, Mr=monsieur, Mme=madame, Mmes=mesdames,
    Mlle=mademoiselle, Mlles=mesdemoiselles, Dr=docteur, Dre=docteure, Pr=professeur,
    Mgr=monseigneur, Cdt=commandant, Lt=lieutenant, St=saint, Ste=sainte, etc.=etcétéra,
    p. ex.=par exemple, ex.=exemple, c.-à-d.=c'est-à-dire, cf.=confère, Cf.=confère,
    av. J.-C.=avant Jésus-Christ, apr. J.-C.=après Jésus-Christ, ap. J.-C.=après Jésus-Christ,
    env.=environ, tél.=téléphone, Tél.=téléphone, av.=avenue, bd=boulevard, Bd=boulevard,
    arr.=arrondissement, éd.=édition, réf.=référence, Réf.=référence, max.=maximum, hab.=habitants,
    vs=versus, Cie=compagnie, n°=numéro, N°=numéro, §=paragraphe, Ø=diamètre, c. à s.=c. à soupe,
    c. à c.=c. à café, s.v.p.=s'il vous plaît, SVP=s'il vous plaît, RDV=rendez-vous, janv.=janvier,
    févr.=février, avr.=avril, juil.=juillet, oct.=octobre, nov.=novembre, déc.=décembre,
    lun.=lundi, mar.=mardi, ven.=vendredi, sam.=samedi, dim.=dimanche"""
)
_BEFORE_NUMBERS = table(
    """p.=page, pp.=pages, chap.=chapitre, art.=article, al.=alinéa, vol.=volume, t.=tome,
    th.=thermostat, fig.=figure, Fig.=figure, No=numéro, no=numéro"""
)
# In the singular. The plural adds an "s" to the first word, and to "carré" and "cube".
_UNITS = table(
    """μm=micromètre, mm=millimètre, cm=centimètre, m=mètre, km=kilomètre, cm2=centimètre carré,
    m2=mètre carré, km2=kilomètre carré, cm3=centimètre cube, m3=mètre cube, ha=hectare,
    km/h=kilomètre heure, μg=microgramme, mg=milligramme, g=gramme, kg=kilo, t=tonne, ml=millilitre,
    mL=millilitre, cl=centilitre, cL=centilitre, dl=décilitre, l=litre, L=litre, h=heure,
    min=minute, mn=minute, s=seconde, ms=milliseconde, c. à soupe=cuillère à soupe,
    c. à café=cuillère à café, j=jour, jour=jour, nuit=nuit, semaine=semaine, mois=mois, an=an,
    personne=personne, V=volt, kV=kilovolt, mA=milliampère, mAh=milliampère heure, W=watt,
    kW=kilowatt, MW=mégawatt, GW=gigawatt, kWh=kilowattheure, MWh=mégawattheure, TWh=térawattheure,
    ch=cheval, Nm=newton mètre, kcal=kilocalorie, Hz=hertz, kHz=kilohertz, MHz=mégahertz,
    GHz=gigahertz, dB=décibel, Ko=kilooctet, Mo=mégaoctet, Go=gigaoctet, To=téraoctet, Mbit=mégabit,
    tr=tour, pt=point, pts=point, °C=degré, ° C=degré, °F=degré Fahrenheit, °=degré, €=euro,
    $=dollar, £=livre, CHF=franc suisse, k€=mille euros, M€=million d'euros, Md€=milliard d'euros,
    Mds€=milliard d'euros, M$=million de dollars, Md$=milliard de dollars, Mds$=milliard de dollars,
    Md=milliard, Mds=milliard"""
)
# A number that ends in one agrees with its noun. Most nouns in "e" are feminine, but not these.
_NOT_FEMININE = one_of(
    rf"""\w*(?:[^pclgm]age|[^i]mage|illage|ège|isme|ème|[èi]tre|ogue|gramme|aire|cle|ble|phone|iste|aste)
    homme groupe membre élève verre poste véhicule service exemple modèle ministre navire texte
    compte arbre musée lycée volume cube tube filtre casque disque moule timbre centime hectare
    stade centre site type code pouce signe dimanche incendie adulte jeune malade athlète pilote
    face contre entre comme chaque une elle cette quelque [a-z]{{1,2}}e? que {_MONTHS}"""
)
_FEMININE = one_of(
    rf"""(?!{_NOT_FEMININE}s?\b)[a-zà-ÿœ]+(?:e|[st]ion|ité) table fois nuit maison voix part clé vis
    fleur couleur dent main saison chanson leçon région loi noix eau"""
)
_LABELS = one_of("page ligne figure numéro étape zone voie salle chambre niveau tableau Ligue")
_NUMBERED = one_of("chapitre tome livre acte scène partie titre annexe article phase type")
# num2words misspells the first kind, and espeak-ng misreads the others.
_ORDINAL_SPELLINGS = (("tsième", "tième"), ("huitième", "huittième"), ("dix-neuv", "diz-neuv"))


def _ordinal(match: re.Match[str]) -> str:
    number = int(match[1]) if match[1].isdigit() else roman_value(match[1])
    if number == 1:
        return ("première" if "re" in match[2] else "premier") + match[3]
    said = "second" + "e" * ("de" in match[2]) if "d" in match[2] else ordinal(number, "fr")
    return rewrite(said, _ORDINAL_SPELLINGS) + match[3]


def _counted(number: str, unit: str) -> str:
    if not re.fullmatch(r"[01](?:,\d+)?|\d/\d", number):
        unit = re.sub(r"^(?!mille\b)\w+\b(?<![sz])|carré|cube|suisse", r"\g<0>s", unit)
    if re.search(r"(?:on|ard)s?$|/[3-9]$", number):  # "2 millions d'euros"
        unit = ("d'" if unit[0] in "aeh" else "de ") + unit
    return f"{number} {unit.replace('chevals', 'chevaux')}"


def _date(match: re.Match[str]) -> str:
    return f"{int(match[1])} {_MONTHS.split('|')[int(match[2]) - 1]} {match[3]}".strip()


_time = european.time_of_day("h")


def _feminine(match: re.Match[str]) -> str:
    if re.search(rf"\b(?i:{_LABELS}|{_NUMBERED}) $", preceding(match)):
        return match[0]
    return re.sub("un$", "une", num2words(int(match[0]), lang="fr"))


def _fraction(match: re.Match[str]) -> str:
    if int(match[2]) > 10 or match[0] == "7/7":  # a mark, "9/20", or "every day"
        return match[0]
    joins = "et " * bool(re.search(r"(?:\d|heures?) $", preceding(match)))
    if match[0] == "1/2":
        one = "une " if re.match(rf" {_FEMININE}\b", following(match)) else "un "
        return f"{joins or one}demi"
    part = {"3": "tiers", "4": "quart"}.get(match[2]) or ordinal(match[2], "fr")
    return f"{joins}{match[1]} {part}{'s' * (match[1] != '1' and part != 'tiers')}"


_RULES: Sequence[Rule] = (
    european.telephone_numbers(lambda group: re.sub(r"^0(?=\d)", "0 ", group)),
    european.thousands(""),
    (r"\b(Mmes?|Mlles?|Dr|Pr|Ste?)\.", r"\1"),
    (r"\b((?:[Aa]rt\.|articles?) [LRD])\.? ?(\d+)-(?=\d)", r"\1 \2 tiret "),
    short_forms(_SHORT_FORMS, r"(?<![\w.])(?<!\bmon )(?<!\bson )"),
    short_forms(_BEFORE_NUMBERS, after=r"(?= ?\d| [IVXLRD]+\b)"),
    (r"(?:(?<=\d )|(?<=1er ))sept\.|\bsept\.(?= \d{4})", "septembre"),
    (r"\bMe (?=[A-Z])", "maître "),
    (r"(?<=[a-zé])(?:·\w{1,5}(?:·(s))?\b|\((?:e|ne|s)\)(s?))", lambda m: m[1] or m[2] or ""),
    # After an apostrophe espeak-ng takes a short acronym for a word.
    (
        r"(?<=\b[ldLD]')(?!(?:AN|OR|ONU|UNE?|EAU|AIR|ART|AMI|EST)\b)[A-Z]{2,3}\b(?! [A-Z]{2})",
        lambda m: " ".join(m[0]),
    ),
    (
        rf"\b(?!Les?\b)({ROMAN}|\d{{1,9}})(e|[èe]me|(?<=\b[1I])(?:er|[èe]?re)|(?<=\b2)n?de?)(s?)\b",
        _ordinal,
    ),
    (
        rf"(^|\b(?i:{_NUMBERED}) |\b[A-ZÉ][a-zéèç]+ (?=\w\w|V\b)|\bCharles )"
        rf"(?!L\b)({ROMAN})\b(?![-'])",
        lambda m: f"{m[1]}{roman_value(m[2])}",
    ),
    (DATE, _date),
    (rf"(?<=\b(?:[Ll]e|[DdAa]u) )(?=\d\d/\d\d\b){DAY}/{MONTH}\b()", _date),
    (rf"(?<![\d,])\b1(?= (?:{_MONTHS})\b)", "premier"),
    (rf"{CLOCK}(?: ?h ?|:)([0-5]\d)\b(?! ?min)", _time),
    (r"(?<=\d)( ?(?:h|j|heures|jours))/(?=\d)", r"\1 sur "),
    (r"(?<=\dh)-(?=\d)|(?<=\d h)-(?=\d)", " à "),
    (r"\b([12])(?:,(\d\d) m\b|m(\d\d)\b)", lambda m: f"{m[1]} m {m[2] or m[3]}"),
    european.prices("euros?|dollars?", "centimes"),
    *european.signs("moins", "à", "et", "par"),
    *european.units(_UNITS, _counted, "par"),
    (FRACTION, _fraction),
    (rf"(?<![\d/])(\d{{1,3}})/(?=\d{{1,3}}\b(?!/| (?:{_MONTHS})))", r"\1 sur "),
    (rf"(?<![\d,.])\d{{0,5}}(?<![179])1(?=(?: (?:à|ou) \d)? {_FEMININE}s?\b)", _feminine),
    (r"(?<![\d,.])\b1(?= [aeéiouœ]\w+)(?! (?:et|ou|au|est|en)\b)", "un"),  # for its liaison
    (
        r"(\b(?:\d|\d\d|[Ll]a|[LlDdCc]es|[Uu]ne|deux|quatre|de|chaque) vis)\b(?!-)",
        r"\1se",
    ),  # a screw
    (r"(?<=[a-z])-y\b", "-i"),  # which espeak-ng would take for the letter
)
# A hyphen tells espeak-ng of a liaison, as in "dit-elle", or of one word, as in "est-ce".
_KEPT_HYPHEN = r"(?<=[^\W\d])-(?=[aeéèêiouhyÉU]|t-|ce\b)|(?:(?<=di[xz])|(?<=vingt))-"


def normalize(text: str) -> tuple[str, str]:
    return european.normalize(text, _RULES, "fr", _KEPT_HYPHEN)
