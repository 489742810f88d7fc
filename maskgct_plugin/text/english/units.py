"""Units after a number, spelled out. The numbers stay digits."""

import re

from maskgct_plugin.text.english.numerals import NUMBER
from maskgct_plugin.text.rules import Rule, any_of, following, one_of, preceding, table

# Each in the singular. The plural adds an "s" to the word before any "per", "Celsius" or the like.
_UNITS = table(
    """mm=millimeter, cm=centimeter, m=meter, km=kilometer, μm=micrometer, nm=nanometer, ft=foot,
    yd=yard, yds=yard, mi=mile, m2=square meter, cm2=square centimeter, km2=square kilometer,
    ft2=square foot, sq ft=square foot, sq m=square meter, m3=cubic meter, cm3=cubic centimeter,
    ha=hectare, ml=milliliter, mL=milliliter, L=liter, gal=gallon, tsp=teaspoon, tbsp=tablespoon,
    fl oz=fluid ounce, μg=microgram, mg=milligram, g=gram, kg=kilogram, oz=ounce, lb=pound,
    lbs=pound, ns=nanosecond, μs=microsecond, ms=millisecond, sec=second, secs=second, min=minute,
    mins=minute, h=hour, hr=hour, hrs=hour, yr=year, yrs=year, mph=mile per hour,
    km/h=kilometer per hour, kph=kilometer per hour, mpg=mile per gallon, m/s=meter per second,
    m/s2=meter per second squared, rpm=revolution per minute, bpm=beat per minute,
    fps=frame per second, V=volt, kV=kilovolt, mV=millivolt, mA=milliamp, mAh=milliamp hour, W=watt,
    kW=kilowatt, MW=megawatt, GW=gigawatt, Wh=watt hour, kWh=kilowatt hour, Ω=ohm, hp=horsepower,
    Nm=newton meter, kPa=kilopascal, psi=pound per square inch, kcal=kilocalorie, kJ=kilojoule,
    Hz=hertz, kHz=kilohertz, MHz=megahertz, GHz=gigahertz, dB=decibel, kB=kilobyte, KB=kilobyte,
    MB=megabyte, GB=gigabyte, TB=terabyte, kbps=kilobit per second, Mbps=megabit per second,
    Gbps=gigabit per second, MB/s=megabyte per second, GB/s=gigabyte per second, px=pixel,
    ppm=part per million, g/cm3=gram per cubic centimeter, N·m=newton meter, km3=cubic kilometer,
    sq. ft=square foot, sq km=square kilometer, sq mi=square mile, cu ft=cubic foot, cc=C C,
    qt=quart, pt=point, pts=point, mcg=microgram, mmHg=millimeter of mercury, atm=atmosphere,
    MPa=megapascal, hPa=hectopascal, Pa=pascal, MWh=megawatt hour, GWh=gigawatt hour,
    TWh=terawatt hour, Ah=amp hour, kΩ=kilohm, lm=lumen, dpi=dot per inch, MP=megapixel,
    mbps=megabit per second, bps=basis point, wk=week, wks=week, KG=kilogram, Kg=kilogram,
    kgs=kilogram, Tbsp=tablespoon, kt=knot, kts=knot, ft-lb=foot pound, ° C=degree Celsius,
    ° F=degree Fahrenheit, °=degree"""
)
# These are units only after a space: "5s" is a plural, and "3in1" a name.
_SPACED = table("s=second, l=liter, in.=inch")
_PER = table(
    """h=hour, hr=hour, min=minute, s=second, day=day, week=week, month=month, mo=month, year=year,
    yr=year, kg=kilogram, lb=pound, L=liter, km=kilometer, night=night, hour=hour, wk=week, d=day,
    sec=second, minute=minute, person=person, share=share, barrel=barrel, gal=gallon, gallon=gallon,
    mile=mile, oz=ounce, g=gram, ml=milliliter, mL=milliliter, dL=deciliter, m2=square meter,
    sq ft=square foot, kWh=kilowatt hour"""
)
_BARE = {short.replace(" ", ""): word for short, word in (_UNITS | _SPACED).items()}
_UNIT = (
    rf"(?: ?(?:{any_of(_UNITS)})| (?:{any_of(_SPACED)})(?<!in\.)| in\.(?= [a-z]|,))(?![A-Za-z\d])"
)
_NOT_NOUN = one_of(
    r"""a an and as at by for from he in is it of on or she that they to was we which you I with
    between \w+ed"""
)
PLURAL = r"(?!(?:is|was|has|as|his|its|this|plus|\w+ss|\w+wards)\b)(?:[a-z]+s|people|(?:wo)?men)\b"
COMPASS = table(
    "N=north, S=south, E=east, W=west, NE=northeast, NW=northwest, SE=southeast, SW=southwest"
)


def _name(short: str, is_one: bool) -> str:
    name = _BARE[short.replace(" ", "")]
    head, rest = re.fullmatch(r"(.*?)((?: (?:per|of) .*| [A-Z].*)?)", name).groups()  # type: ignore[union-attr]
    if is_one or head.endswith(("hertz", "power", "C")):
        return name
    return re.sub("foots$", "feet", head + ("es" if head == "inch" else "s")) + rest


def counted(count: str, word: str) -> str:
    return f"{count} {word}{'s' * (count != '1')}"


def describes_noun(match: re.Match[str]) -> bool:
    """Whether an amount is singular, as in "a five dollar bill"."""
    has_article = re.search(r"\b(?i:an?|one|each|the|its|his|her|their|your) $", preceding(match))
    return bool(has_article and re.match(rf" (?!{_NOT_NOUN}\b)[A-Za-z]", following(match)))


def _measure(match: re.Match[str]) -> str:
    is_size = re.fullmatch(" ?(?:[cmk]?m|ft|V|W|[MGT]B)", match[3]) and re.match(
        rf" {PLURAL}", following(match)
    )  # "8 mm holes", but not "2 kg apples"
    is_one = match[1] == "1" or bool(match[2] or is_size) or describes_noun(match)
    return f"{match[1]} {_name(match[3], is_one)}"


def _part_of_unit(match: re.Match[str]) -> str:
    unit = _name(match[2], True)
    return f"{match[1]} of {'an' if unit[0] in 'aeiou' or unit == 'hour' else 'a'} {unit}"


def _two_units(match: re.Match[str]) -> str:
    if match[1] == "st":
        return f" stone {counted(match[2], 'pound')}"
    return f" ft {match[2]} {_name('in.', match[2] == '1')}"


def _position(match: re.Match[str]) -> str:
    parts = zip(match.groups(), ("degree", "minute", "second"), strict=False)
    return " ".join([*(counted(n, word) for n, word in parts if n), COMPASS[match[4]]])


UNIT_RULES: tuple[Rule, ...] = (
    (r"\b(\d{1,3}(?:\.\d+)?)° ?(?:(\d\d?)['′] ?)?(?:(\d\d?)(?:\"|′′) ?)?([NSEW])\b", _position),
    (r"\b([1-9])['′] ?(1[01]|\d)(?:[\"”]|′′|'')?(?![\d'])", r"\1 foot \2"),
    (r"\b(\d/\d\d?)(?:\"|”|′′)(?= [a-z])", r"\1 inch"),
    (r"(\b(?:[Aa]n?|[Tt]he) \d{1,3}(?:\.\d)?)(?:\"|”|′′)(?= \w)", r"\1 inch"),
    (r"(?<=\d)(?:\"|”|′′)(?= (?:long|wide|tall|high|deep|thick|apart|by)\b)", " inches"),
    (r"(?<=\d)['′](?= (?:long|wide|tall|high|deep|thick|apart|by)\b)", " ft"),
    (r"(?<=\d) ?(ft|st)\.? ?(\d\d?) ?(in|lbs?)\b(?:\.(?= [a-z]))?", _two_units),
    (r"(\b(?:[Aa]n?|[Tt]he) [\d.]{1,5})in\b", r"\1 inch"),
    (r"(?<=\d)in\b", " inches"),
    (r"\b(\d\d?) ?h ?(\d\d?) ?m\b", r"\1 h \2 min"),
    (r"(\.\d{1,3})s\b", r"\1 s"),
    (r"(?<=\d) A\b(?= [a-z]|[,.)]|$)", " amps"),
    (rf"(?<!\d )(?<!\d)(\d/\d\d?)({_UNIT})", _part_of_unit),
    (rf"({NUMBER}(?: \d/\d| [mb]illion)?)(-?)({_UNIT})(?:\.(?= [a-z]))?", _measure),
    (
        rf"(\b(?:\d+(?: [a-z]+){{0,2}}|dollars?|cents?|pounds?|pence|euros?))"
        rf"/({any_of(_PER)})\b(?:\.(?=,| [a-z]))?",
        lambda m: f"{m[1]} per {_PER.get(m[2], m[2])}",
    ),
)
