"""Digits as a Chinese speaker reads them. WeTextProcessing spells what the rules leave."""

import functools
import re

from wetext import Normalizer

from maskgct_plugin.text.rules import Rule, any_of, one_of, rewrite, table
from maskgct_plugin.text.symbols import HAN

_UNITS = table(
    """μm=微米, nm=纳米, m2=平方米, m²=平方米, km2=平方公里, km²=平方公里, m3=立方米, m³=立方米,
    μg=微克, mg=毫克, g=克, kg=千克, t=吨, L=升, mL=毫升, ml=毫升, V=伏, kV=千伏, mA=毫安,
    mAh=毫安时, W=瓦, kW=千瓦, MW=兆瓦, kWh=千瓦时, Hz=赫兹, kHz=千赫兹, MHz=兆赫兹, GHz=吉赫兹,
    dB=分贝, kPa=千帕, MPa=兆帕, h=小时, min=分钟, s=秒, ms=毫秒, m/s=米每秒, kcal=千卡,
    mmHg=毫米汞柱, N·m=牛米, rpm=转每分钟"""
)
_UNIT = rf"({any_of(_UNITS)})(?![A-Za-z0-9])"
_PER = one_of("[天日周月年人次件台份斤吨升股桶晚分秒] 小时 [平立]方米 公[斤里] 千克")
_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_CODE = str.maketrans("0123456789-", "零幺二三四五六七八九,")
_BEFORE_CODE = one_of(
    "房间号? [房编尾单工学卡账]号 ^号 号码 密码 验证码 邮编 编码 身份证号? 分机号? 拨打 电话"
)
_AFTER_CODE = one_of("号?房间 室 会议室 教室 病房 次列车 次?航班 [国省]道 网站 热线 大促")
_EMERGENCY = one_of("报警 急救 民警 指挥 接警 救护 消防 电话")
_AFTER_SCORE = one_of("的比分 [战击获险大惜完力]?[胜负败平] 不敌 领先 落后 逆转")
# Before these, 2 names a place in an order, and is 二. Before other words it counts, and is 两.
_RANKED = one_of("[月日号楼级期班栋幢路线两折比] 单元 年级 季度")
_RANGE = "(?:——|[-–—~])"
_WHOLE = "(?<![0-9.])"


def _by_digit(match: re.Match[str]) -> str:
    return match[0].translate(_DIGITS).replace(".", "")


def _as_code(match: re.Match[str]) -> str:
    return match[0].translate(_CODE)


def _count(digits: str) -> str:
    """With a classifier after it, the library cannot take it for a date or a telephone number."""
    return "二" if digits == "2" else _library().normalize(f"{digits}个")[:-1]


def _decimal(match: re.Match[str]) -> str:
    return f"{_count(match[1])}点{match[2][1:].translate(_DIGITS)}"


# These take Latin letters, and so come before the text is cut by script.
LATIN_RULES: tuple[Rule, ...] = (
    (rf"(?<=[0-9万亿]) ?{_UNIT}", lambda m: _UNITS[m[1]]),
    (r"(?<=[伏/])([0-9.]+) ?A(?![A-Za-z0-9])", r"\1安"),
    (rf"(?<=[克升米瓦元次转时])/{_UNIT}", lambda m: f"每{_UNITS[m[1]]}"),
    (r"(?<=[A-Z])[0-9]{3,5}(?![万亿元.%0-9A-Za-z])", _as_code),  # a model
    (r"(?:(?<=[A-Z歼运直轰苏])|(?<=东风)|(?<=米格))-(?=[0-9])", ""),
    (rf"{_WHOLE}([0-9.]+)‰", r"千分之\1"),
)
_RULES: tuple[Rule, ...] = (
    (r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))", ""),
    (rf"([0-9][^0-9/,]{{1,3}})/(?={_PER})", r"\1每"),
    (r"(?<=血压)([为是]?[0-9]{2,3})/", r"\1,"),
    (r"([图表式][0-9]{1,2})-(?=[0-9])", r"\1杠"),
    (rf"{_WHOLE}(?:0[0-9]{{2,3}}-[0-9]{{7,8}}|[148][0-9]{{2}}-[0-9]{{3,4}}-[0-9]{{4}})", _as_code),
    (r"((?:比分|战成|比数)[^0-9]{0,3}[0-9]+)[-:](?=[0-9])", r"\1比"),
    (rf"{_WHOLE}([0-9]+)[-:](?=[0-9]+{_AFTER_SCORE})", r"\1比"),
    (rf"{_BEFORE_CODE}[是为:]?[0-9]{{3,}}", _as_code),
    (rf"{_WHOLE}[0-9]{{3,5}}(?={_AFTER_CODE})", _as_code),
    (rf"{_WHOLE}(?:985|211)(?=大学|高校|院校|工程)|(?<=波音)7[0-9]7", _as_code),
    (rf"{_WHOLE}[0-9]{{1,2}}·[0-9]{{1,2}}", _as_code),  # the date of an event: "9·11"
    (rf"{_WHOLE}[1-9]\.[1-9](?=折)", _by_digit),
    # The library takes any four digits before 年 for a year, and no others.
    (rf"{_WHOLE}[0-9]{{4}}(?=年的?历史|年之久)|(?<=距今)[0-9]{{4}}(?=年)", lambda m: _count(m[0])),
    (
        rf"{_WHOLE}[12][0-9]{{3}}(?=(?:(?:{_RANGE}|[至到/])[0-9]{{4}})?(?:[级届款版]|[学财]?年|赛季))",
        _by_digit,
    ),
    (
        rf"{_WHOLE}([0-9]{{4}})[-.]([0-9]{{1,2}})[-.]([0-9]{{1,2}})(?![-0-9])",
        lambda m: f"{m[1]}年{int(m[2])}月{int(m[3])}日",
    ),
    (rf"{_WHOLE}([0-9]+(?:\.[0-9]+)?){_RANGE}(?=[0-9.]+%)", r"\1%到"),
    (
        rf"(?<=[0-9%C年月日时点零一二三四五六七八九]){_RANGE}(?=-?[0-9]|二零|一[八九])(?![0-9.]+=)",
        "到",
    ),
    (r"-(?=[0-9.]+°C)", "零下"),
    (r"(?<=[0-9]:[0-9]{2})分", ""),
    (rf"{_WHOLE}0:(?=[0-5][0-9])([0-9]{{2}})", r"零点\1分"),
    # The library says 两 for some that name a place in an order, and 二 for some counts.
    (rf"(?<=第)2(?![0-9.])|{_WHOLE}2(?={_RANKED})", "二"),
    (
        rf"{_WHOLE}(?<![:/比月图表骤期乘])2(?=到[0-9]|(?![的和与或至加减乘除等是为所中])[{HAN}])",
        "两",
    ),
    (rf"{_WHOLE}[0-9]+(?:\.[0-9]+){{2,}}", lambda m: m[0].replace(".", "点")),
    # The library misreads "10.5" as a date, "120" as a number to call, and "约1/4".
    (rf"{_WHOLE}(?<![$¥€£-])([0-9]{{1,9}})(\.[0-9]++)(?![%°a-z/])", _decimal),
    (
        rf"{_WHOLE}(?<![打拨或:$¥€£-])1[12][0-9](?![0-9.%°a-z/:]|{_EMERGENCY})",
        lambda m: _count(m[0]),
    ),
    (
        rf"{_WHOLE}(?<!/)([0-9]{{1,3}})/([0-9]{{1,4}})(?![0-9/])",
        lambda m: f"{_count(m[2])}分之{_count(m[1])}",
    ),
)


def spell_numbers(clause: str) -> str:
    if not re.search("[0-9]", clause):
        return clause
    said = _library().normalize(rewrite(clause, _RULES))
    return said.translate(_DIGITS).replace("第两", "第二")


@functools.cache
def _library() -> Normalizer:
    return Normalizer(lang="zh", operator="tn")
