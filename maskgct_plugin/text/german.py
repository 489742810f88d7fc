"""Written German to the words that a reader would speak."""

import re
from collections.abc import Sequence

from num2words import num2words

from maskgct_plugin.text import european
from maskgct_plugin.text.european import CLOCK, DATE
from maskgct_plugin.text.german_agreement import (
    AMOUNT_RULES,
    MONTH,
    ORDINAL_RULES,
    adjective_ending,
)
from maskgct_plugin.text.rules import (
    ROMAN,
    Rule,
    any_of,
    following,
    one_of,
    preceding,
    roman_value,
    short_forms,
    table,
)

_MONTHS = MONTH.split("|")
_SHORT_MONTHS = {f"{name[:3]}.": name for name in _MONTHS if name != "Mai"} | table(
    "Sept.=September, Febr.=Februar"
)
_SHORT_FORMS = table(
    """z. B.=zum Beispiel, Z. B.=zum Beispiel, d. h.=das heißt, u. a.=unter anderem, z. T.=zum Teil,
    s. o.=siehe oben, s. u.=siehe unten, s.=siehe, u. U.=unter Umständen, i. d. R.=in der Regel,
    v. a.=vor allem, v. Chr.=vor Christus, n. Chr.=nach Christus, u. Ä.=und Ähnliches,
    o. Ä.=oder Ähnliches, o. ä.=oder ähnlich, u. v. m.=und vieles mehr, uvm.=und vieles mehr,
    o. g.=oben genannten, z. Zt.=zurzeit, a. D.=außer Dienst, e. V.=E V, p. a.=pro Jahr,
    p. P.=pro Person, a. M.=am Main, usw.=und so weiter, bzw.=beziehungsweise, ca.=zirka, Ca.=zirka,
    etc.=et zetera, ggf.=gegebenenfalls, Ggf.=gegebenenfalls, evtl.=eventuell, inkl.=inklusive,
    exkl.=exklusive, zzgl.=zuzüglich, bzgl.=bezüglich, einschl.=einschließlich,
    bspw.=beispielsweise, vgl.=vergleiche, Vgl.=vergleiche, geb.=geboren, gest.=gestorben,
    mind.=mindestens, tägl.=täglich, mtl.=monatlich, lt.=laut, gem.=gemäß, ff.=folgende, u.=und,
    vs.=versus, MwSt.=Mehrwertsteuer, MwSt=Mehrwertsteuer, Jh.=Jahrhundert, Jhd.=Jahrhundert,
    Jhs.=Jahrhunderts, Tsd.=tausend, Tel.=Telefon, Nr.=Nummer, Dr.=Doktor, Dr. med.=Doktor med,
    Prof.=Professor, Dipl.-Ing.=Diplom-Ingenieur, Hr.=Herr, Frl.=Fräulein, Mr.=Mister, Mrs.=Missis,
    St.=Sankt, Str.=Straße, Hbf.=Hauptbahnhof, Hbf=Hauptbahnhof, Co.=Co, Aufl.=Auflage,
    Hrsg.=Herausgeber, Anm.=Anmerkung, Std.=Stunden, Mio.=Millionen, Mio=Millionen, Mrd.=Milliarden,
    Mrd=Milliarden, §=Paragraf, Ø=Durchmesser, §§=Paragrafen"""
)
_BEFORE_NUMBERS = table(
    """S.=Seite, Abs.=Absatz, Art.=Artikel, Abb.=Abbildung, Kap.=Kapitel, Bd.=Band, Tab.=Tabelle,
    Ziff.=Ziffer, Pos.=Position, rd.=rund, min.=mindestens"""
)
_ADJECTIVES = table(
    """sog=sogenannt, max=maximal, zul=zulässig, ehem=ehemalig, stellv=stellvertretend,
    techn=technisch, gesetzl=gesetzlich, kath=katholisch, ev=evangelisch, hl=heilig"""
)
_DAYS = table(
    "Mo=Montag, Di=Dienstag, Mi=Mittwoch, Do=Donnerstag, Fr=Freitag, Sa=Samstag, So=Sonntag"
)
_DAY = any_of(_DAYS)
# The plural follows a stroke, where it differs.
_UNITS = table(
    """μm=Mikrometer, mm=Millimeter, cm=Zentimeter, m=Meter, km=Kilometer, m2=Quadratmeter,
    qm=Quadratmeter, cm2=Quadratzentimeter, km2=Quadratkilometer, m3=Kubikmeter,
    cm3=Kubikzentimeter, ccm=Kubikzentimeter, ha=Hektar, μg=Mikrogramm, mg=Milligramm, g=Gramm,
    kg=Kilogramm, t=Tonne/Tonnen, ml=Milliliter, cl=Zentiliter, l=Liter, L=Liter, EL=Esslöffel,
    TL=Teelöffel, Pck.=Päckchen, Stk.=Stück, h=Stunde/Stunden, Stunden=Stunde/Stunden,
    min=Minute/Minuten, Min.=Minute/Minuten, s=Sekunde/Sekunden, Sek.=Sekunde/Sekunden,
    ms=Millisekunde/Millisekunden, Tag=Tag, Woche=Woche, Monat=Monat, Jahr=Jahr, Nacht=Nacht,
    Person=Person, Stück=Stück, Liter=Liter, V=Volt, kV=Kilovolt, mA=Milliampere, Ah=Amperestunden,
    mAh=Milliamperestunden, W=Watt, kW=Kilowatt, MW=Megawatt, GW=Gigawatt, Nm=Newtonmeter,
    kWh=Kilowattstunde/Kilowattstunden, Wh=Wattstunde/Wattstunden, kcal=Kilokalorien, Hz=Hertz,
    kHz=Kilohertz, MHz=Megahertz, GHz=Gigahertz, dB=Dezibel, hPa=Hektopascal, KB=Kilobait,
    MB=Megabait, GB=Gigabait, TB=Terabait, Mbit=Megabit, U/min=Umdrehungen pro Minute, °C=Grad,
    ° C=Grad, °F=Grad Fahrenheit, °=Grad, €=Euro, $=Dollar, £=Pfund, CHF=Franken, ct=Cent, Ct.=Cent,
    %=Prozent, Millionen=Million/Millionen, Milliarden=Milliarde/Milliarden"""
)
_NUMBERED = one_of("Kapitel Teil Band Buch Akt Szene Anhang Stufe Klasse Typ Phase Artikel Hartz")
_ROUGHLY = one_of("rund etwa zirka über fast knapp als insgesamt mindestens")
_COUNTED = one_of(
    r"""Euro Dollar Franken Mark \w*[mM]eter\w? Kilo\w* Gramm Tonnen Watt Liter Menschen Personen
    Mitarbeiter\w* Einwohner\w* Besucher\w* Teilnehmer\w* Zuschauer\w* Seiten Jahren? Umdrehungen"""
)


def _counted(number: str, entry: str) -> str:
    one, _, many = entry.partition("/")
    return f"{number} {one if re.fullmatch(r'1|1/.', number) else many or one}"


def _date(match: re.Match[str]) -> str:
    year = match[3] and f" {match[3]}"
    return f"{int(match[1])}. {_MONTHS[int(match[2]) - 1]}{year or '.' * (not following(match))}"


def _short_date(match: re.Match[str]) -> str:
    """Without a year, it may as well be the number of a section."""
    is_section = re.search(rf"\b(?:{_NUMBERED}|Abschnitt|Punkt|Version) $", preceding(match))
    return match[0] if is_section else _date(match)


_time = european.time_of_day("Uhr")


def _adjective(match: re.Match[str]) -> str:
    """Before a number it is an adverb: "max. 5 kg"."""
    is_adverb = not following(match)[1:2].isalpha()
    return _ADJECTIVES[match[1].lower()] + ("" if is_adverb else adjective_ending(match))


def _decade(match: re.Match[str]) -> str:
    century = {"18": "achtzehnhundert", "19": "neunzehnhundert", "20": "zweitausend"}
    return f"{century.get(match[1], '')}{num2words(int(match[2]), lang='de')}er"


def _year(match: re.Match[str]) -> str:
    is_count = re.match(rf" {_COUNTED}\b", following(match)) or (
        re.search(rf"\b(?i:{_ROUGHLY}) $", preceding(match)) and following(match)[1:2].isupper()
    )
    return match[0] if is_count else num2words(int(match[0]), lang="de", to="year")


_RULES: Sequence[Rule] = (
    european.telephone_numbers(" ".join),
    european.thousands("."),
    (r"(?<=[a-zß])(?:[*:_]|/-?)(?=in(?:nen)?\b)", ""),  # "Lehrer*innen"
    (rf"\b({_DAY})\.? ?(?:[-–]|bis) ?({_DAY})\b\.?", lambda m: f"{_DAYS[m[1]]} bis {_DAYS[m[2]]}"),
    (
        rf"\b({_DAY})(?:\.(?=,? (?:\d|von|ab|und|geschlossen))|(?<!So)(?=,? \d))",
        lambda m: _DAYS[m[1]],
    ),
    (r"\bFr\.(?= [A-ZÄÖÜ])", "Frau"),
    (rf"(?<![\w.])(?<!\d )((?i:{any_of(_ADJECTIVES)}))\.(?<!Max\.(?! \d))(?= )", _adjective),
    short_forms(_SHORT_FORMS, r"(?<![\w.'])(?<!\d (?=s\.))"),
    short_forms(_SHORT_MONTHS, r"(?<=\d\. )"),
    short_forms(_SHORT_MONTHS, after=r"(?= [\da-z]|,)"),
    short_forms(_BEFORE_NUMBERS, r"(?<![\w.])(?<!\d (?=min))", r"(?= ?\d)"),
    (r"(?<=[a-zäöüß])str\.(?= ?[\da-z,])", "straße "),
    (
        r"(?<=\d\. )([OUE]G)\b",
        lambda m: {"OG": "Obergeschoss", "UG": "Untergeschoss"}.get(m[1], m[1]),
    ),
    (
        rf"^()({ROMAN})(?=\.?$|\. (?:Der|Die|Das|Eine?) )|\b({_NUMBERED} )({ROMAN})\b",
        lambda m: f"{m[3] or ''}{roman_value(m[2] or m[4])}",
    ),
    (DATE, _date),
    (rf"(?<![\d.]){european.DAY}\.{european.MONTH}\.(?!\d)()", _short_date),
    (rf"({MONTH}) ?[-–] ?(?=\d\d?\. )", r"\1 bis "),
    (rf"{CLOCK}[.:]([0-5]\d)(?=(?: ?[-–] ?| bis | und )\d\d?(?:[.:]\d\d)? Uhr)", _time),
    (r"(?<=Uhr) ?[-–] ?(?=\d)", " bis "),
    (rf"{CLOCK}\.([0-5]\d) Uhr\b", _time),
    (
        rf"(?<!mit )(?<!endete )(?<!gewann )(?<!verlor ){CLOCK}:([0-5]\d)\b(?!:)(?: Uhr\b| h\b)?",
        _time,
    ),
    (r"\b0?(\d\d?):0?(\d\d?):0?(\d\d?)\b(?: h\b| Stunden)?", r"\1 h \2 min \3 s"),
    (r"(?<=\d):(?=\d)", " zu "),
    *ORDINAL_RULES,
    (
        rf"(?:(?<=\bin )|(?<=\w, ))\d{{5}}(?<!00)(?= (?!{_COUNTED})[A-ZÄÖÜ])",
        lambda m: " ".join(m[0]),
    ),
    european.prices("Euro|Dollar|Franken", "Cent"),
    (r"(?<=\d) ?%-?(?=ig)", " prozent"),
    (r"(?<=\d) ?x\b(?! ?\d)", " mal"),
    (r"(?<![\d,.])\b1(?:-(?=[^\W\d])| ?(?=mal\b|fach))", "ein "),
    *european.signs("minus", "bis", "und", "mal"),
    *european.units(_UNITS, _counted, "pro"),
    *AMOUNT_RULES,
    (r"\b(18|19|20)?([1-9]0)er", _decade),
    (r"(?<![\w,.])1[1-9]\d\d(?![,.]?\d)", _year),
)


def normalize(text: str) -> tuple[str, str]:
    return european.normalize(text, _RULES, "de")
