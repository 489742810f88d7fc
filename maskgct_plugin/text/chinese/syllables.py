"""A pinyin syllable with its tone's number, such as `hao3`, as the published model's symbols."""

import re

from pypinyin.contrib.tone_convert import to_tone3

from maskgct_plugin.errors import UnsayableError, quoted


def _pairs(table: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in table.split())


_TONES = {"1": "→", "2": "↑", "3": "↓↑", "4": "↓", "5": ""}
_INITIALS = _pairs(
    "b=p⁼ p=pʰ m=m f=f d=t⁼ t=tʰ n=n l=l g=k⁼ k=kʰ h=x j=tʃ⁼ q=tʃʰ x=ʃ "
    "zh=ts`⁼ ch=ts`ʰ sh=s` r=ɹ` z=ts⁼ c=tsʰ s=s"
)
_FINALS = _pairs(
    "a=a o=o e=ə ê=ɛ ai=aɪ ei=eɪ ao=ɑʊ ou=oʊ an=an en=ən ang=ɑŋ eng=əŋ er=əɹ ong=ʊŋ "
    "i=i ia=ia ie=iɛ iao=iɑʊ iu=ioʊ ian=jɛn in=in iang=iɑŋ ing=iŋ iong=jʊŋ "
    "u=u ua=ua uo=uo uai=uaɪ ui=ueɪ uan=uan un=uən uang=uɑŋ v=ɥ ve=ɥɛ ue=ɥɛ van=ɥæn vn=ɥn"
)
_RESPELT = _pairs(
    "you=iu wei=ui wen=un weng=ong wong=ong m=mu n=en ng=en hng=heng tsuo=cuo tzan=zan"
)
_TWO_VOWELS = {"io": ("i", "o"), "iai": ("i", "aɪ")}
_BUZZED = ("zh", "ch", "sh", "r", "z", "c", "s")  # after these, "i" is the consonant held on


def to_symbols(syllable: str) -> list[str]:
    """Empty if it is not pinyin."""
    spelling, tone = syllable[:-1], _TONES.get(syllable[-1:])
    spelling = _RESPELT.get(spelling, spelling)
    for written, meant in (("^y[uv]", "v"), ("^yi?", "i"), ("^wu?", "u"), ("(?<=^[jqx])u", "v")):
        spelling = re.sub(written, meant, spelling)
    parts = re.fullmatch(r"([zcs]h|[bpmfdtnlgkhjqxrzcs]|)(.+)", spelling)
    if tone is None or not parts:
        return []
    initial, final = parts.groups()
    start = [_INITIALS[initial]] if initial else []
    if spelling == "hm":
        return [f"xm{tone}"]
    if final == "o" and initial in ("b", "p", "m", "f"):
        return [f"{start[0]}wo{tone}"]
    if final == "i" and initial in _BUZZED:
        return [f"{start[0]}ɹ{tone}"] if tone else start
    if spelling in _TWO_VOWELS:
        return [_TWO_VOWELS[spelling][0], _TWO_VOWELS[spelling][1] + tone]
    return [*start, _FINALS[final] + tone] if final in _FINALS else []


def given_symbols(pinyin: str) -> list[str]:
    """Of syllables as a user types them: `yin2 hang2`, `yin2hang2` or `yín háng`."""
    symbols = []
    for typed in re.findall(r"[^\s\d']+\d*|\d+", pinyin.lower().replace("u:", "v")):
        syllable = typed.replace("ü", "v").replace("0", "5")
        if not syllable[-1].isdigit():
            syllable = re.sub(r"(?<=\D)$", "5", to_tone3(typed))
        if not (found := to_symbols(syllable)):
            raise UnsayableError(f"{quoted(typed)} is not a pinyin syllable, such as hao3 or hǎo")
        symbols += found
    return symbols
