"""Sums of money as an English speaker reads them."""

import re

from maskgct_plugin.text.english.numerals import NUMBER, number
from maskgct_plugin.text.english.units import PLURAL, counted, describes_noun
from maskgct_plugin.text.rules import Rule, any_of, table

_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "₽": ("ruble", "rubles", "kopek", "kopeks"),
    "₩": ("won", "won", "jeon", "jeon"),
}
CURRENCY_SIGNS = "".join(_CURRENCIES)
SCALES = table("k=thousand, m=million, mn=million, b=billion, bn=billion, tn=trillion")
_CODES = table("USD=US$, GBP=£, EUR=€, JPY=¥, INR=₹, Rs=₹, Rs.=₹, AUD=A$, CAD=C$")
_COUNTRIES = table(
    "US=US, A=Australian, AU=Australian, C=Canadian, CA=Canadian, NZ=New Zealand, HK=Hong Kong"
)
_SIGN = rf"(?:\b(?P<country>{any_of(_COUNTRIES)})(?=\$))?(?P<sign>[{CURRENCY_SIGNS}])"
_SCALE = rf"(?P<scale>(?i: (?:thousand|[mb]illion|trillion|bn)|{any_of(SCALES)})\b)?"
# The start of a range, as in "$5-10"; but not in "gave $5 to 10 people".
_LEAST = rf"(?:(?P<least>{NUMBER}) to (?![\d,.]+ {PLURAL}))?"


def _money(match: re.Match[str]) -> str:
    one, many, one_small, many_small = _CURRENCIES[match["sign"]]
    if country := _COUNTRIES.get(match["country"]):
        one, many = f"{country} {one}", f"{country} {many}"
    amount, scale = match["amount"], (match["scale"] or "").strip().lower()
    whole, _, small = amount.partition(".")
    if describes_noun(match):
        many = one
    least = match.groupdict().get("least")
    if scale or least or len(small) > 2:
        start = f"{number(least)} to " if least else ""
        return f"{start}{number(amount)} {SCALES.get(scale, scale)} {many}"
    cents = int(small.ljust(2, "0"))
    parts = []
    if whole.strip("0") or not cents:
        parts.append(f"{number(whole or '0')} {one if whole == '1' else many}")
    if cents:
        parts.append(f"{number(str(cents))} {one_small if cents == 1 else many_small}")
    return ", ".join(parts)


def _pence(count: str) -> str:
    return f"{count} {'penny' if count == '1' else 'pence'}"


MONEY_RULES: tuple[Rule, ...] = (
    (rf"\b({any_of(_CODES)}) ?(?=\d)", lambda m: _CODES[m[1]]),
    (rf"(?:(?<=\d)|(?<=illion)) ({any_of(_CODES)})\b", lambda m: _CODES[m[1]]),
    (
        r"\b(\d\d?)s\.? (\d\d?)d\b(?:\.(?= [a-z]))?",
        lambda m: f"{counted(m[1], 'shilling')} and {_pence(m[2])}",
    ),
    (r"(?<![\w.])(\d\d?(?:\.\d)?)p\b(?!\.m)", lambda m: _pence(m[1])),
    (
        rf"{_SIGN} ?{_LEAST}(?P<amount>{NUMBER}){_SCALE}",
        _money,
    ),
    (rf"(?P<amount>{NUMBER}){_SCALE} ?{_SIGN}", _money),
)
