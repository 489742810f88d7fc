"""A track's language as containers store it: a code of ISO 639-2."""

# Each is the two-letter code, the terminological one, and the bibliographic one where it differs.
_TABLE = """af afr, am amh, ar ara, az aze, be bel, bg bul, bn ben, bs bos, ca cat, cs ces cze,
    cy cym wel, da dan, de deu ger, el ell gre, en eng, eo epo, es spa, et est, eu eus baq,
    fa fas per, fi fin, fr fra fre, ga gle, gu guj, he heb, hi hin, hr hrv, hu hun, hy hye arm,
    id ind, is isl ice, it ita, ja jpn, ka kat geo, kk kaz, kn kan, ko kor, la lat, lt lit, lv lav,
    mk mkd mac, ml mal, mr mar, ms msa may, mt mlt, nb nob, ne nep, nl nld dut, pa pan, pl pol,
    pt por, ro ron rum, ru rus, si sin, sk slk slo, sl slv, sq sqi alb, sr srp, sv swe, sw swa,
    ta tam, te tel, th tha, tr tur, uk ukr, ur urd, uz uzb, vi vie, zh zho chi"""
_CODES = {short: codes for short, *codes in map(str.split, _TABLE.split(","))}


def language_tag(language: str, container: str) -> str:
    """MP4 takes the terminological code, and the others the bibliographic one."""
    code = language.partition("-")[0]
    codes = _CODES.get(code, [code if len(code) == 3 else "und"])
    # QuickTime has its own list, in which FFmpeg knows French as "fra".
    return codes[0 if container == "mp4" or (container, code) == ("mov", "fr") else -1]
