"""Finding credentials in text. Whatever is printed or written passes `hide`."""

import json
import os
import re
from functools import cache, lru_cache

HIDDEN = "***"

_VALUE = r"""[^\s"'\\&;,<>\[\]{}()]"""
_PASSWORD = r"pass(?:word|wd|phrase)"
_KEYS = r"(?:api|access|secret|private|account|license|deploy|signing|auth)[-_]?key"
_KEY = rf"token|secret|credentials?|{_KEYS}"
_IS = r"""(?:["']?\s?=\s?|["']\s?:\s?|:\s)(?:b?["'])?"""
"""Between a key and its value. A bare colon is not, as in TestToken::test_decode."""
_THEN = r"""(?:\s|["'],\s?["'])"""
"""Between an option and its value, also where Python shows a command as a list."""
# A benchmark may well be called lex[token=name] or sign/key:2048, and its name is what lines runs up.
_KEY_VALUE = rf"(?![\d.]++(?:/|(?!{_VALUE})))(?:{_VALUE}{{16,}}+|(?={_VALUE}*\d){_VALUE}{{8,}}+)"
_PATTERNS = (
    # A password that was not escaped may hold a slash or an @. After a colon, digits are a port.
    r"""(?P<a>://)(?!git@)(?:[^\s/"'\\:@]*+:(?!\d+/)[^\s"\\@]{0,512}+(?:@[^\s/"\\@]*+(?=@))*+"""
    r"""|[^\s/"'\\]{1,512})(?=@)""",
    r"(?P<b>:\\/\\/)[^\s/\"@]{1,512}+(?=@)|(?P<c>%3A%2F%2F)(?:(?!%2F)[^\s/\"&]){1,512}?(?=%40)",
    r"(?P<d>(?<![\w.:-])[\w.-]{1,64}+:)(?![:/])(?=[^\s@]{0,99}\d)[\w.~%+=-]{8,512}+(?=@[\w-]+\.?[\w-])",
    rf"""(?P<e>authorization(?:{_IS}|:(?=[a-z]+\s))(?:[a-z]{{3,16}}\s)?+){_VALUE}{{6,}}+""",
    rf"""(?P<f>{_PASSWORD}(?:=(?:b?["'])?|["']\s?[:=]\s?b?["'])|--{_PASSWORD}{_THEN})[^\s"'\\\]]++""",
    rf"(?P<g>(?:{_KEY}|{_PASSWORD}){_IS}|(?:--(?:{_KEY})|\bbearer|\bpassword){_THEN}"
    rf"|[?&][\w-]{{0,16}}?(?:sig|signature|key|auth)=){_KEY_VALUE}",
    rf"(?P<h>(?<![\w-])(?:-u|--user)(?:=|{_THEN})[\w.@-]{{1,64}}:){_VALUE}{{6,}}+",
    r"(?P<i>\.\w{2,9}/t/)[\w-]{10,}+(?=/)",
    r"(?-i:\b(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20}|gl(?:pat|cbt|dt|rt)-[\w-]{16}|hf_[A-Za-z]{30}"
    r"|pypi-Ag[\w-]{30}|xox[abprs]-[\w-]{10}|(?:AKIA|ASIA)[A-Z0-9]{16}|nvapi-[\w-]{20}|npm_[A-Za-z0-9]{30}"
    r"|sk-[\w-]{32}|AIza[\w-]{30}|eyJ[\w-]{8,512}+\.eyJ[\w.-]{8})[\w.-]*+)",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=]*+",
)
_SECRET_VARIABLE = re.compile(
    rf"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|{_KEYS}|_PAT|_AUTH)$", re.IGNORECASE
)
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(_PATTERNS), re.IGNORECASE)


@cache
def _of_environment() -> list[str]:
    """A plain word or a file's name would hide innocent text, and is no secret worth the name."""
    values = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    plain = re.compile(r".{0,7}|[A-Za-z]{8,15}|[\d.]{8,15}|[/~].*\.\w+", re.DOTALL)
    return sorted((each for each in values if not plain.fullmatch(each)), key=len, reverse=True)


@lru_cache(1 << 14)
def hide(text: str) -> str:
    """Replace what looks like a credential, and the values of this process's secret variables.

    Call it before text is cut, wrapped or escaped, which could disguise one.
    """
    for value in _of_environment():
        text = text.replace(value, HIDDEN)
    return _pattern().sub(lambda found: (found[found.lastgroup] if found.lastgroup else "") + HIDDEN, text)


@lru_cache(1 << 14)
def _in_literal(literal: str) -> str:
    text = json.loads(literal, strict=False)
    return literal if (hidden := hide(text)) == text else json.dumps(hidden)


def hide_in_json(text: str) -> str:
    """The same within each string of valid JSON."""
    if all(_in_literal(each) == each for each in set(_JSON_STRING.findall(text))):
        return text
    return _JSON_STRING.sub(lambda found: _in_literal(found[0]), text)
