"""Words with two readings, respelled where their neighbours show that espeak-ng's is wrong."""

from maskgct_plugin.text.rules import Rule, one_of, rewrite

_OBJECT = one_of("the an? this these that your his her their its it them all any only")
_ORDER = r"(?:^\W*|[.!?:] |\b(?i:always|never|only|and|or|then|just|simply) |, )"
_METAL = one_of(
    "pipes? piping poisoning paint pencils? shot weights? levels exposure acid free lined content"
)
_MANNER = one_of("low deep slight little stiff polite courteous final formal")
_NOT_A_QUESTION = r"(?i:(?<!\bdid )(?<!\bdoes )(?<!n't )(?<!ould )(?<!\bwill )(?<!\bcan ))"
# The respelling, then what stands before the word, the word, and what stands after it.
_CONTEXTS = (
    ("red", rf"{_NOT_A_QUESTION}\b(?i:he|she) (?:[a-z]+ly |then )?", "read", ""),
    ("red", r"\b(?:sign|note|letter|message|headline|statement|label|card|banner) ", "read", ""),
    ("red", r"\b[a-z]{3,}ed (?:(?!to\b)[a-z]+,? ){0,4}(?:and |(?<=, ))", "read", ""),
    (
        "led",
        r"\b(?:(?:made|lumps?|tons?|traces|levels) of|molten|like|heavy as|contains?) ",
        "lead",
        r"(?! (?:singer|actor|role|author|guitar))",
    ),
    ("led", "", "lead", rf"[ -]{_METAL}\b"),
    (
        "bough",
        rf"\b(?:(?:takes?|took|taken|taking|made|gave|with) an?|{_MANNER}) ",
        "bow",
        "(?! and arrow|[ -]tie)",
    ),
    ("bough", r"\b(?:port|starboard|ship's|boat's) ", "bow", ""),
    ("bough", "", "bow", r" (?:of the (?:ship|boat|vessel)|to stern|and stern)"),
    ("wowned", r"\b(?i:I|he|she|we|they|road|path|river|tightly) ", "wound", ""),
    (
        "wowned",
        r"(?<!\b[Tt]he )(?<!\ba )(?<!\bto )(?<!\bh(?:is|er) )",
        "wound",
        r" (?:an?|the|it|its|their|his|her|a?round|down) ",
    ),
    (
        "red",
        r"\b(?i:I|we|they|you) ",
        "read",
        r" (?:[a-z]+ ){1,3}(?:last (?:night|week|year)|ago)\b",
    ),
    ("wined", _ORDER, "wind", rf" {_OBJECT} "),
    ("wined", "", "wind", r" (?:down|up) (?:the|its|their|after)\b"),
    ("yooz", _ORDER, "use", rf" {_OBJECT}\b"),
    ("yooz", r"\b(?:and|then|people|who|also|often) ", "use", r" (?!of\b)\w"),
    ("yooz", r"^\W*", "use", r" (?!of\b)\w"),
    ("cloze", _ORDER, "close", rf" {_OBJECT}\b"),
    ("rickord", rf"(?:{_ORDER}|\b[Pp]lease )", "record", rf" {_OBJECT}\b"),
    ("prezent", rf"(?:{_ORDER}|\b[Pp]lease )", "present", rf" {_OBJECT}\b"),
    (
        "ubject",
        r"\b(?i:I|we|they|you|who|not|[a-z]+ould|may|might|will) ",
        "object",
        r"(?: to\b|[,.?!])",
    ),
    ("excuze", "", "excuse", r" (?:me|us|him|her|my)\b"),
    ("tair", "", "tear", r" (?:it|off|down|open|apart|along)\b"),
    ("liv", r"\b(?:people|who|still|they|we|I|you) ", "live", " on "),
    ("doave", r"\b(?i:I|he|she|we|they) ", "dove", ""),
    ("doave", "", "dove", r" (?:into|under|off|for) "),
    ("basse", r"\b(?:sea|striped|largemouth) ", "bass", ""),
    ("my newt", "", "minute", r" (?:details?|particles|quantities|amounts|traces)\b"),
)
_RULES: tuple[Rule, ...] = tuple(
    (rf"({before})\b(?i:{word})\b(?={after})", rf"\1{respelling}")
    for respelling, before, word, after in _CONTEXTS
)


def respelled(words: str) -> str:
    """For espeak-ng alone: an aligner and a BPE model get the words as they are spelled."""
    return rewrite(words, _RULES)
