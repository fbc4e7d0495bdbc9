"""Who a request is about: identifiers with their authorities, and what tells two people apart."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hemacast.intake.results.memo import Memo
from hemacast.intake.results.times import read_days
from hemacast.labs.catalogue import CHOICES

Aliases = Mapping[str, str]  # each name of an authority that has several, and the first of them

_MAX_IDENTIFIERS = 8
# The types of HL7's table 0203 that name a patient, the most preferred first.
_RANKS = {"MR": 0, "PI": 1, "PT": 2, "": 3, "NH": 4, "NHS": 4, "NHSNMBR": 4, "NI": 5, "PN": 5}
_UNLISTED = 9
# Social security numbers and other papers; and accounts, visits and specimens, which are no person.
_NEVER = {"SS", "SSN", "SB", "TAX", "DL", "PPN", "AN", "VN", "ACSN", "SID", "MA", "MB", "MC", "SN"}
_SOCIAL_SECURITY = re.compile(r"\b(us)?ss[an]\b|\b2\.16\.840\.1\.113883\.4\.1$", re.IGNORECASE)
_IS_SOCIAL_SECURITY = Memo(lambda *names: any(map(_SOCIAL_SECURITY.search, names)))
_WRITTEN_AS_SSN = re.compile(r"\d{3}-\d\d-\d{4}")
_PLACEHOLDER = re.compile(r"(.)(?:\1|[ -]){3,}|unk(nown)?|none|null|n/?a", re.IGNORECASE)


class Identifier(NamedTuple):
    value: str
    authority: str = ""  # an HL7 namespace or a FHIR system; empty for the site's own numbers
    universal_id: str = ""  # of the authority, as a URI
    type: str = ""
    as_sent: str = ""  # an HL7 CX, in the standard delimiters

    def names(self, aliases: Aliases) -> set[str]:
        """What its authority is called."""
        own = [self.authority, self.universal_id] if self.universal_id else [self.authority]
        return {aliases.get(name, name) for name in own}

    def is_from_authority_of(self, other: "Identifier", aliases: Aliases) -> bool:
        if self.type and other.type and self.type != other.type:
            return False
        if self.universal_id and other.universal_id:
            mine, theirs = (aliases.get(id, id) for id in (self.universal_id, other.universal_id))
            return mine == theirs
        return not self.names(aliases).isdisjoint(other.names(aliases))


class Identity(NamedTuple):
    """What one request says of its patient. What it does not say is empty."""

    identifiers: tuple[Identifier, ...] = ()  # the one to file under comes first
    sex: str = ""
    birth_date: str = ""  # ISO 8601, to the year, the month or the day
    has_died: bool | None = None

    def agrees_with(self, sex: str, birth_date: str) -> bool:
        if self.sex and sex and self.sex != sex:
            return False
        return self.birth_date.startswith(birth_date) or birth_date.startswith(self.birth_date)


def identity_of(
    identifiers: Iterable[Identifier], sex: str, birth_date: str, has_died: bool | None = None
) -> Identity:
    """From the sender's own words. Identifiers that must not name a patient are dropped."""
    return Identity(_chosen(identifiers), _SEXES[(sex,)], _iso_date(birth_date), has_died)


def _sex(written: str) -> str:
    code = CHOICES["sex"].code(written)
    return "" if code is None else CHOICES["sex"].level(code)


_SEXES = Memo(_sex)


def _chosen(identifiers: Iterable[Identifier]) -> tuple[Identifier, ...]:
    usable = {one[:4]: one for one in map(_typed, identifiers) if one.value and _names_patient(one)}
    if len(usable) < 2:
        return tuple(usable.values())
    ranked = sorted(usable.values(), key=lambda one: _RANKS.get(one.type, _UNLISTED))
    # A further identifier joins records, so it must plainly be one person's.
    further = [
        one
        for one in ranked[1:]
        if one.authority and one.type in _RANKS and not is_placeholder(one.value)
    ]
    return (*ranked[:1], *further)[:_MAX_IDENTIFIERS]


def _typed(identifier: Identifier) -> Identifier:
    kind = identifier.type.upper()
    kind = "MR" if kind == "MRN" else kind
    return identifier if kind == identifier.type else identifier._replace(type=kind)


def _names_patient(one: Identifier) -> bool:
    if one.type in _NEVER or _IS_SOCIAL_SECURITY[one.authority, one.universal_id]:
        return False
    return bool(one.type or one.authority or not _WRITTEN_AS_SSN.fullmatch(one.value))


def is_placeholder(value: str) -> bool:
    """Such as 000000 or UNKNOWN, which a sender gives to many people."""
    return bool(_PLACEHOLDER.fullmatch(value))


def _iso_date(written: str) -> str:
    born = read_days(written)
    if born is None:
        return ""
    days = (born[1] - born[0]).days
    return born[0].isoformat()[: 4 if days > 31 else 7 if days else 10]
