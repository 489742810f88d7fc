"""Units after a number, spelled out. The numbers stay digits."""

import re

from maskgct_plugin.text.rules import Rule, any_of, table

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
    fps=frame per second, V=volt, kV=kilovolt, mV=millivolt, mA=milliamp, mAh=milliamp hour,
    W=watt, kW=kilowatt, MW=megawatt, GW=gigawatt, Wh=watt hour, kWh=kilowatt hour, Ω=ohm,
    hp=horsepower, Nm=newton meter, kPa=kilopascal, psi=pound per square inch, kcal=kilocalorie,
    kJ=kilojoule, Hz=hertz, kHz=kilohertz, MHz=megahertz, GHz=gigahertz, dB=decibel, kB=kilobyte,
    KB=kilobyte, MB=megabyte, GB=gigabyte, TB=terabyte, kbps=kilobit per second,
    Mbps=megabit per second, Gbps=gigabit per second, MB/s=megabyte per second,
    GB/s=gigabyte per second, px=pixel, ppm=part per million, g/cm3=gram per cubic centimeter,
    °C=degree Celsius, °F=degree Fahrenheit, °=degree"""
)
# These are units only after a space: "5s" is a plural, and "3in1" a name.
_SPACED = table("s=second, l=liter, in.=inch")
_PER = table(
    """h=hour, hr=hour, min=minute, s=second, day=day, week=week, month=month, mo=month, year=year,
    yr=year, kg=kilogram, lb=pound, L=liter, km=kilometer, night=night, hour=hour"""
)
_BARE = {short.replace(" ", ""): word for short, word in (_UNITS | _SPACED).items()}
_UNIT = (
    rf"(?: ?(?:{any_of(_UNITS)})| (?:{any_of(_SPACED)})(?<!in\.)| in\.(?= [a-z]|,))(?![A-Za-z\d])"
)
_COMPASS = table("N=north, S=south, E=east, W=west")


def _name(short: str, is_one: bool) -> str:
    name = _BARE[short.replace(" ", "")]
    head, rest = re.fullmatch(r"(.*?)((?: per .*| [A-Z].*)?)", name).groups()  # type: ignore[union-attr]
    if is_one or head.endswith(("hertz", "power")):
        return name
    return (
        head.replace("foot", "feet")
        + ("" if "foot" in head else "es" if head == "inch" else "s")
        + rest
    )


def counted(count: str, word: str) -> str:
    return f"{count} {word}{'s' * (count != '1')}"


def _measure(match: re.Match[str]) -> str:
    """In "a 5 kg bag" it describes the noun, and is singular."""
    is_one = bool(match[1]) or match[2] == "1"
    return f"{match[1] or ''}{match[2]} {_name(match[3], is_one)}"


def _part_of_unit(match: re.Match[str]) -> str:
    unit = _name(match[2], True)
    return f"{match[1]} of {'an' if unit[0] in 'aeiou' or unit == 'hour' else 'a'} {unit}"


def _position(match: re.Match[str]) -> str:
    parts = zip(match.groups(), ("degree", "minute", "second"), strict=False)
    return " ".join([*(counted(n, word) for n, word in parts if n), _COMPASS[match[4]]])


UNIT_RULES: tuple[Rule, ...] = (
    (r"\b(\d{1,3}(?:\.\d+)?)° ?(?:(\d\d?)['′] ?)?(?:(\d\d?)(?:\"|′′) ?)?([NSEW])\b", _position),
    (r"\b([1-9])['′] ?(1[01]|\d)(?:[\"”]|′′|'')?(?![\d'])", r"\1 foot \2"),
    (r"\b(\d\d?) ?h ?(\d\d?) ?m\b", r"\1 h \2 min"),
    (rf"(?<!\d )(?<!\d)(\d/\d\d?)({_UNIT})", _part_of_unit),
    (rf"(\b[Aa]n? )?((?<![\d,])\d[\d,]*+(?:\.\d+)*+|\.\d++)-?({_UNIT})(?:\.(?= [a-z]))?", _measure),
    (
        rf"(\b(?:\d+ [a-z]+|dollars?|cents?|pounds?|pence|euros?))/({any_of(_PER)})\b",
        lambda m: f"{m[1]} per {_PER[m[2]]}",
    ),
)
