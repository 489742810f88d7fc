"""Common loanwords, names and acronyms that espeak-ng misreads, respelled for it."""

import re

from maskgct_plugin.text.rules import Rule, any_of, short_forms, table

_ENGLISH = table(
    """COVID=kohvid, Covid=kohvid, UNESCO=yoonesco, FTSE=footsie, JPEG=jay peg, SIM=sim, GIF=gif"""
)
_GERMAN = table(
    """DAX=Dacks, Dax=Dacks, UNO=Uhno, TÜV=Tüff, PIN=Pinn, DIN=Dien, SIM=Simm, ADAC=A D A C,
    OECD=O E C D, ÖPNV=Ö P N V, AfD=A F D, WLAN=Weh Lahn, Mhm=Hm, App=Äpp, Apps=Äpps, Fan=Fänn,
    Fans=Fänns, Live=Laif, live=laif, Chat=Tschätt, Sir=Sör, Cousin=Kusäng, Image=Immitsch,
    Pommes=Pommess, T-Shirt=Tie Schört, Start-up=Start app, Start-ups=Start apps"""
)
# These are respelled with any ending, and at the start of a compound.
_GERMAN_STEMS = table(
    """aktie=akzje, hotline=hottlain, smartphone=smartfohn, tablet=täblet, button=batten,
    cloud=klaud, interview=interwju, garage=garahsche, etage=etahsche, orange=orangsche,
    regisseur=reschissör, journal=schurnal, branche=brangsche, budget=büdscheh,
    engagement=angaschmang, recycling=rißaikling, meeting=mieting, toilette=toalette, reset=rießett,
    champion=tschämpjen, league=lieg, sauce=soße, steak=stehk, ketchup=ketschap, camping=kämping,
    container=kontehner, streaming=strieming, chaos=kaos, bronze=brongße, medaille=medallje,
    konzern=konzärn, code=kohd, newton=niuten"""
)
_FRENCH = table(
    """ONU=Onu, INSEE=Inssé, Insee=Inssé, LED=lède, CAC=Cac, PIN=pine, SIM=sime, OCDE=O C D E,
    IA=I A, e-mail=imèle, e-mails=imèles, email=imèle, wifi=ouifi, Hum=Heum, hum=heum, Chut=Chute,
    chut=chute, Rouen=Rouan, Reims=Rince, Metz=Messe, jadis=jadisse, porc=por, porcs=pors,
    respect=respè, suspect=suspè, suspects=suspès, aspect=aspè, aspects=aspès, newton=nioutonne,
    newtons=nioutonnes"""
)
# Only these are safe at the end of a compound: "etage" also ends "Reisetage".
_IN_COMPOUNDS = r"(?<=\w{4})(?=code|konzern|medaille|garage|branche)"


def _german_stem(match: re.Match[str]) -> str:
    stem = _GERMAN_STEMS.get(match[0].lower(), match[0])
    return f" {stem.capitalize()}" if match[0].istitle() else f" {stem}"


RESPELLINGS: dict[str, tuple[Rule, ...]] = {
    "en": (short_forms(_ENGLISH),),
    "de": (
        short_forms(_GERMAN),
        (rf"(?i)(?:\b|{_IN_COMPOUNDS})(?!tablett)(?:{any_of(_GERMAN_STEMS)})", _german_stem),
    ),
    "fr": (short_forms(_FRENCH),),
}
