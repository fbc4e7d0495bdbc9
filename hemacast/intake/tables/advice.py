"""Advice on settling a problem, in the person's own terms: flags, or a page's menus."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hemacast.intake.tables.options import PageOptions, TableOptions

_ON_PAGE = ContextVar("on_page", default=False)


@contextmanager
def advising_on(options: TableOptions) -> Iterator[None]:
    """Word all advice for wherever these options came from."""
    token = _ON_PAGE.set(isinstance(options, PageOptions))
    try:
        yield
    finally:
        _ON_PAGE.reset(token)


def either(for_flags: str, for_page: str) -> str:
    return for_page if _ON_PAGE.get() else for_flags


def setting(flag: str, label: str) -> str:
    """A setting for the whole import. Like the phrases below, it can follow "with"."""
    return either(flag, f'the setting "{label}"')


def vouching(name: str) -> str:
    """How to say that a part of the outcome is right, though it looks wrong."""
    return setting(f"--trust {name}", f"True as it stands: {name}")


def column_control(name: str, header: str = "HEADER") -> str:
    return either(f'--column "{header}={name}"', f'{name} in the column\'s "Read as" menu')


def unit_control(name: str, unit: str = "UNIT") -> str:
    return either(f"--unit {name}={unit}", 'the column\'s "Unit" menu')


def decimal_control() -> str:
    return setting('--decimal "." or ","', "Decimal mark")


def entry(flag: str, place: int, kind: str, text: str) -> str:
    """One use of a flag. Its text may be patient data, so only the person's own page repeats it."""
    return either(f"{flag} number {place}", f'The {kind} "{text}"')
