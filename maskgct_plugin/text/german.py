"""Written German to the words that a reader would speak."""

import re
from collections.abc import Sequence

from num2words import num2words

from maskgct_plugin.text import european
from maskgct_plugin.text.european import CLOCK, DATE, FRACTION, ordinal
from maskgct_plugin.text.rules import ROMAN, Rule, roman_value, short_forms, table

_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_SHORT_MONTHS = {f"{name[:3]}.": name for name in _MONTHS.split("|") if len(name) > 4}
_SHORT_FORMS = table(
    """z. B.=zum Beispiel, d. h.=das heißt, u. a.=unter anderem, z. T.=zum Teil, s. o.=siehe oben,
    u. U.=unter Umständen, i. d. R.=in der Regel, v. a.=vor allem, v. Chr.=vor Christus,
    n. Chr.=nach Christus, usw.=und so weiter, bzw.=beziehungsweise, ca.=circa, etc.=et cetera,
    ggf.=gegebenenfalls, evtl.=eventuell, inkl.=inklusive, zzgl.=zuzüglich, bzgl.=bezüglich,
    bspw.=beispielsweise, vgl.=vergleiche, Vgl.=vergleiche, geb.=geboren, gest.=gestorben,
    mind.=mindestens, max.=maximal, MwSt.=Mehrwertsteuer, Jh.=Jahrhundert, Tel.=Telefon,
    Nr.=Nummer, Dr.=Doktor, Prof.=Professor, Hr.=Herr, St.=Sankt, Str.=Straße, Sept.=September,
    §=Paragraf"""
)
_BEFORE_NUMBERS = table(
    """S.=Seite, Abs.=Absatz, Art.=Artikel, Abb.=Abbildung, Kap.=Kapitel, Bd.=Band"""
)
# The plural follows a stroke, and is given for the feminine ones alone.
_UNITS = table(
    """mm=Millimeter, cm=Zentimeter, m=Meter, km=Kilometer, m2=Quadratmeter, qm=Quadratmeter,
    km2=Quadratkilometer, m3=Kubikmeter, ha=Hektar, km/h=Kilometer pro Stunde, mg=Milligramm,
    g=Gramm, kg=Kilogramm, t=Tonne/Tonnen, ml=Milliliter, l=Liter, EL=Esslöffel, TL=Teelöffel,
    h=Stunde/Stunden, Std.=Stunde/Stunden, min=Minute/Minuten, Min.=Minute/Minuten,
    Sek.=Sekunde/Sekunden, V=Volt, W=Watt, Nm=Newtonmeter, kW=Kilowatt,
    kWh=Kilowattstunde/Kilowattstunden, MB=Megabyte, GB=Gigabyte, °C=Grad, °=Grad, €=Euro,
    Euro=Euro, %=Prozent, Uhr=Uhr, Mio.=Million/Millionen, Mrd.=Milliarde/Milliarden"""
)
_NUMBERED = "Kapitel|Teil|Band|Buch|Akt|Szene|Anhang|Stufe|Klasse|Typ|Phase|Artikel"
# The ending of an ordinal after each word.
_ENDINGS = {
    "": r"der|die|das|ans|ins|jede|diese|eine|(?:[mds]ein|ihr|unser|eur)e",
    "n": r"am|im|vom|zum|zur|beim|de[mn]|des|bis|ab|seit|"
    r"(?:[mds]?ein|ihr|unser|eur|jed|dies)e[mnrs]",
    "r": r"[mds]?ein|ihr|unser|euer",
}
_BEFORE_ORDINAL = "|".join(_ENDINGS.values())
_DATIVE = r"(?:in|an|auf|mit|nach|seit|bei|von|zu|aus|vor|während|ab) der"
_NEUTER = "Jahr|Kind|Buch|Mal|Spiel|Tor|Album|Kapitel|Semester|Jubiläum"


def _ordinal(match: re.Match[str]) -> str:
    before = match[1] or ""
    word = before.strip().lower()
    ending = next(
        (e for e, words in _ENDINGS.items() if re.fullmatch(words, word)), "n" if word else "r"
    )
    if ending == "r" and re.match(rf"(?:{_NEUTER})\b", match.string[match.end() :]):
        ending = "s"
    return f"{before}{ordinal(match[2], 'de')}{ending} "


def _ruler(match: re.Match[str]) -> str:
    is_queen = match[2] in ("Elisabeth", "Katharina", "Maria", "Margrethe", "Victoria")
    number = ordinal(roman_value(match[3]), "de").capitalize()
    said = (
        f"{'der' if is_queen else 'dem'} {number}n"
        if match[1]
        else f"{'die' if is_queen else 'der'} {number}"
    )
    return f"{match[1] or ''}{match[2]} {said}{'.' * (match.end() == len(match.string))}"


def _counted(number: str, entry: str) -> str:
    one, _, many = entry.partition("/")
    return f"{'eine' if many else 'ein'} {one}" if number == "1" else f"{number} {many or one}"


def _day_and_month(match: re.Match[str]) -> str:
    month, ends = _MONTHS.split("|")[int(match[3]) - 1], match.end() == len(match.string)
    return f"{match[1]} {int(match[2])}. {month}{'.' * ends}"


def _decade(match: re.Match[str]) -> str:
    century = {"19": "neunzehnhundert", "20": "zweitausend"}.get(match[1], "")
    return f"{century}{num2words(int(match[2]), lang='de')}er"


def _one(match: re.Match[str]) -> str:
    is_feminine = re.search("(?:e|ung|[hk]eit|ion|schaft|Person|Nacht|Frau)$", match[2])
    return f"{match[1]}{'eine' if is_feminine else 'ein'} "


def _fraction(match: re.Match[str]) -> str:
    if match[0] == "1/2":
        is_feminine = re.match(r" \w+e\b", match.string[match.end() :])
        is_more = re.search(r"\d $", match.string[max(0, match.start() - 2) : match.start()])
        return "einhalb" if is_more else "eine halbe" if is_feminine else "ein halber"
    return f"{'ein' if match[1] == '1' else match[1]} {ordinal(match[2], 'de').capitalize()}l"


_RULES: Sequence[Rule] = (
    *european.FIRST,
    short_forms(_SHORT_FORMS),
    short_forms(_SHORT_MONTHS, r"(?<=\d\. )"),
    short_forms(_BEFORE_NUMBERS, after=r"(?= ?\d)"),
    (r"(?<=[a-zäöüß])str\.(?= \d|,)", "straße"),
    (" +", " "),
    (
        rf"^()({ROMAN})(?=\.?$)|\b((?:{_NUMBERED}) )({ROMAN})\b",
        lambda m: f"{m[3] or ''}{roman_value(m[2] or m[4])}",
    ),
    (
        rf"\b((?:[Vv]on|[Uu]nter|[Mm]it|[Bb]ei) (?:König |Kaiser |Papst )?)?"
        rf"([A-Z][a-zäöü]+) ({ROMAN})\.",
        _ruler,
    ),
    (DATE, lambda m: f"{int(m[1])}. {_MONTHS.split('|')[int(m[2]) - 1]} {m[3]}"),
    (
        rf"{CLOCK}(?::([0-5]\d)\b(?: Uhr\b)?|\.([0-5]\d) Uhr\b)",
        lambda m: f"{int(m[1])} Uhr {int(m[2] or m[3]) or ''}",
    ),
    (
        r"\b(am|vom|zum|den|bis|ab) ([0-3]?\d)\.(0?[1-9]|1[0-2])\.(?!\d)",
        _day_and_month,
    ),
    (
        rf"\b((?i:{_DATIVE}|{_BEFORE_ORDINAL}) )?(\d{{1,3}})\. (?(1)(?=\w)|(?=(?:{_MONTHS})\b))",
        _ordinal,
    ),
    (r"\b(\d\d?):(\d\d?)\b", r"\1 zu \2"),
    (FRACTION, _fraction),
    european.units(_UNITS, _counted),
    (r"(^|\b(?!zu )[a-zäöü]+ )1 (?=([A-ZÄÖÜ]\w+))", _one),
    (
        r"\b(19|20)?([1-9]0)er\b",
        _decade,
    ),
    (
        r"(?<![\d,.])(1[1-9]\d\d)(?![,.]?\d| ?[$£]| (?:Euro|Meter|Kilo|Gramm|Menschen))",
        lambda m: num2words(int(m[1]), lang="de", to="year"),
    ),
    *european.signs("minus", "bis", "und", "Punkt"),
)


def normalize(text: str) -> tuple[str, str]:
    return european.normalize(text, _RULES, "de")
