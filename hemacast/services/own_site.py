"""Work that a child process does on the database, through a `Site` of its own."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar

from hemacast.services.site import Site
from hemacast.settings import Settings

_T = TypeVar("_T")


def with_own_site(settings: Settings, work: Callable[..., _T], *arguments: Any) -> _T:
    with closing(Site(settings)) as site:
        return work(site, *arguments)
