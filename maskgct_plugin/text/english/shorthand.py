"""The shorthand of notices, news and manuals, written out. Numbers stay digits."""

from maskgct_plugin.text.english.units import COMPASS
from maskgct_plugin.text.rules import ASIDES, MENU_PATHS, Rule, any_of, short_forms, table

_KEYS = table("Ctrl=control, CTRL=control, ctrl=control, Cmd=command, Fn=function, Esc=escape")
_NAMES = table(
    """WWI=World War 1, WWII=World War 2, WW1=World War 1, WW2=World War 2, Xmas=Christmas,
    w/o=without, c/o=care of, Mk=Mark, Tel=telephone, N/A=not applicable, n/a=not applicable,
    YoY=year on year"""
)
_STREET = "(?:street|avenue|road|boulevard|Street|Avenue|Road|Boulevard)"
_DAYS = table(
    """Mon=Monday, Tue=Tuesday, Tues=Tuesday, Wed=Wednesday, Thu=Thursday, Thur=Thursday,
    Thurs=Thursday, Fri=Friday, Sat=Saturday, Sun=Sunday"""
)
_DAY = any_of(_DAYS)
SHORTHAND_RULES: tuple[Rule, ...] = (
    (rf"\b({_DAY})\.? ?[-–] ?({_DAY})\b", lambda m: f"{_DAYS[m[1]]} to {_DAYS[m[2]]}"),
    (rf"\b({_DAY})\.?(?=,? (?:\d|[A-Z][a-z]{{2,8}}\.? \d))", lambda m: _DAYS[m[1]]),
    (r"\b(Mon|Tues?|Thu|Thurs?|Fri)\b(?:\.(?= [a-z]|,))?(?! [A-Z])", lambda m: _DAYS[m[1]]),
    (rf"(?<!the )\b({_DAY})\.(?= [a-z]|,)", lambda m: _DAYS[m[1]]),
    (r"(?<=\d) ?pc\b", "%"),
    (r"(?<=\d) x (?=[A-Z])", " "),  # in a list of parts: "2 x AA batteries"
    (r"^(\(?\w)\) ", r"\1, "),
    short_forms(_KEYS | _NAMES),
    (r"(?<=\+)Del\b", "delete"),
    (r"(?<=[a-z])\((e?s)\)", r"\1"),
    (
        rf"(?<=\d )([NSEW])\.?(?= \w+ {_STREET})|(?:(?<=street )|(?<=avenue ))([NS][EW])\b",
        lambda m: COMPASS[m[1] or m[2]],
    ),
    (r"(?<=\d) ?A(?= (?:fuse|circuit|breaker|current|charger|socket|supply))", " amp"),
    (r"(\d ?V[ ,/]{1,2}[\d.]{1,5})A\b", r"\1 A"),
    (r"(?<=\+ and )[-–](?= )|(?<=\()[-–](?=\))", "minus"),
    (r"(?<=\d)/(?=\d{2,3} ?(?:Hz|V)\b)", " or "),
    (r"(?<!(?i:seat|flat|room|gate) )(?<![\w.])(\d{1,3}(?:\.\d)?)(?<!\b\d)([CF])\b", r"\1°\2"),
    (r"(?<=°[CF])/(?=\d)", ", "),
    MENU_PATHS,
    ASIDES,
    (r"(?<![\w.])A\. (?=[A-Z]\b\.? [A-Z])", "eigh "),
    (r"\bmc(?= squared)", "M C"),
    (r"\bw/(?= )", "with"),
    (r"\bPh\.?Ds\b", "PH Dees"),
    (
        r"(?<=\w)\.(?=(?:pdf|txt|csv|docx?|xlsx?|zip|exe|png|jpe?g|html?|json|md|ya?ml|xml|py|"
        r"wav|mp[34])\b)|(?<= )\.(?=NET\b)",
        " dot ",
    ),
    (r"\b[Vv](?=\d+\.\d)", "version "),
    (r"(?<=[a-z] )v\.? (?=[A-Z])", "versus "),
    (r"(\d(?: ?(?:[cm]?m|ft|in|[\"”']))?) ?[x×] ?(?=\d)(?!10\^|[\d.]+ ?=)", r"\1 by "),
    (r"(?<=\d)x\b", " times"),
    (r"\bNo\. ?(?=\d)|(?<!said )(?<!say )(?<!says )\bno\. ?(?=\d)", "number "),
    (r"\bNo (?=10\b)|(?<=[a-z] )No (?=\d)", "number "),
)
