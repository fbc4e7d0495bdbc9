"""A message's text, in the character set that it declares. Nothing is replaced or guessed."""

import re
from email.message import Message as HeaderParser

from hemacast.errors import InvalidInput

# HL7's table 0211, and the names that senders put there instead, without spaces or hyphens.
_ONE_BYTE_SAFE = {
    **dict.fromkeys(["", "ASCII", "USASCII", "ISOIR6", "UNICODE", "UNICODEUTF8", "UTF8"], "utf-8"),
    **{
        form.format(part): f"iso8859-{part}"
        for form in ("8859/{}", "ISO8859{}")
        for part in (*range(1, 10), 15)
    },
    **{f"{form}125{n}": f"cp125{n}" for form in ("WINDOWS", "CP") for n in range(9)},
    **dict.fromkeys(["KSX1001", "EUCKR"], "euc_kr"),
}
# In these a character's second byte may be a delimiter, which moves MSH-18 to the right.
_HIDING_DELIMITERS = {
    "BIG5": "cp950",
    **dict.fromkeys(["GB180302000", "GB18030", "GBK", "GB2312"], "gb18030"),
    **dict.fromkeys(["ISOIR87", "ISOIR159", "ISOIR14", "ISO2022JP"], "iso2022_jp_ext"),
}
_CODECS = _ONE_BYTE_SAFE | _HIDING_DELIMITERS
_FROM_MSH_18 = re.compile(rb"MSH([^\w\s])(?:(?:(?!\1)[^\r\n])*+\1){16}([^\r\n]*)")
_HEADER_BYTES = 4000
_ESCAPE = b"\x1b"  # with which ISO 2022 writes other characters in ASCII's bytes
_UNKNOWN = "The character set that MSH-18 or the Content-Type names is not known. Send UTF-8."


def decoded(body: bytes, content_type: str) -> str:
    """By the Content-Type's `charset`, else by MSH-18, else as UTF-8."""
    name = _name_in(content_type)
    if not name and body.isascii() and _ESCAPE not in body:
        return body.decode()
    name = name or _name_in_header(body)
    try:
        # ASCII reads alike in all of them, whatever a sender has put in MSH-18.
        return body.decode(_CODECS.get(name, "ascii"))
    except UnicodeDecodeError as error:
        if name not in _CODECS:
            raise InvalidInput("unknown_charset", _UNKNOWN) from None
        message = (
            f"Byte {error.start + 1} of the message is not {_CODECS[name]} text. Name its "
            "character set in MSH-18, such as 8859/1, or send UTF-8."
        )
        raise InvalidInput("wrong_charset", message) from None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).upper()


def _name_in(content_type: str) -> str:
    if "charset" not in content_type.lower():
        return ""
    headers = HeaderParser()
    headers["content-type"] = content_type
    name = _plain(headers.get_content_charset(""))
    if name not in _CODECS:
        raise InvalidInput("unknown_charset", _UNKNOWN)
    return name


def _name_in_header(body: bytes) -> str:
    found = _FROM_MSH_18.search(body, 0, _HEADER_BYTES)
    fields = found[2].split(found[1]) if found else [b""]
    # Further repetitions name the sets that escape sequences switch to.
    names = [_plain(field.decode("latin-1").rpartition("~")[2]) for field in fields]
    return next((name for name in names if name in _HIDING_DELIMITERS), names[0])
