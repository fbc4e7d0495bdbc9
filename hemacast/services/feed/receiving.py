"""Taking the feed's messages. Each group of them is stored and assessed in one commit."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from hemacast.errors import InvalidInput, Refusal, TooLarge, Unavailable
from hemacast.intake.hl7v2.feed import digest_of, read_feed_message
from hemacast.intake.hl7v2.message import Message, check_processing, header_of, parse_message
from hemacast.intake.results.recognition import CodeMaps
from hemacast.logs import log_failure
from hemacast.services import metrics
from hemacast.services.answers import digest_of as digest_of_bytes
from hemacast.services.feed.filing import Arrival, Filing
from hemacast.services.feed.held import causes_of
from hemacast.services.feed.in_parts import needs_parts, take_in_parts
from hemacast.services.feed.reassessing import Reassessor
from hemacast.services.group_commit import GroupCommit
from hemacast.services.large_messages import LARGE_BYTES, apart_if_large
from hemacast.services.site import Site
from hemacast.store import code_maps, held_messages, outages, patients, tallies
from hemacast.store.database import transaction
from hemacast.store.held_messages import Held, Unread

_WAITING_BYTES = 256 * 2**20
_MAX_GROUP = 32  # for which the write lock is held
_MAX_NAME = 100
_FAULT = "Hemacast failed on this message, and has not assessed it. Its log has the place."


class Delivery(NamedTuple):
    body: bytes
    content_type: str = ""


class Received(NamedTuple):
    """What became of a delivery. Without a `refusal`, all that is needed of it is committed."""

    message: Message | None  # as much as could be read, to answer it by
    refusal: Refusal | None = None


class _Read(NamedTuple):
    received: Received
    arrival: Arrival | None = None  # unless it was refused, or holds nothing that is needed
    refused: Held | None = None


class Feed:
    """The queue that a process's connections share."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._queue = GroupCommit(partial(receive, site), _MAX_GROUP, capacity=_WAITING_BYTES)

    async def take(self, delivery: Delivery, peer: str) -> Received:
        """Raises `Unavailable` if the message should be sent again."""
        size = len(delivery.body)
        if size > LARGE_BYTES:
            return await apart_if_large(self._site, peer, size, _receive_alone, delivery)
        return await self._queue.submit(delivery, peer, size)


async def _receive_alone(site: Site, delivery: Delivery) -> Received:
    """In a process of its own, which has nothing else to attend to."""
    ((message, refusal),) = receive(site, [delivery])
    return Received(message and Message(message.header, []), refusal)


def receive(site: Site, deliveries: Sequence[Delivery]) -> list[Received]:
    try:
        return _receive_together(site, deliveries)
    except Refusal:
        raise
    except Exception as error:
        if len(deliveries) > 1:  # One message must not take the others with it.
            return [receive(site, [one])[0] for one in deliveries]
        log_failure("feed_failed", error)
        received, _, refused = _refused(deliveries[0], None, InvalidInput("internal_error", _FAULT))
        with site.database.write() as connection:
            held_messages.add_held(connection, [(refused, None)] if refused else [])
        return [received]


def _receive_together(site: Site, deliveries: Sequence[Delivery]) -> list[Received]:
    counts: tallies.Counts = Counter()
    small: list[Arrival] = []
    large: list[Arrival] = []
    with site.database.read() as connection:
        maps = code_maps.all_maps(connection)
        # Each step runs over the whole group, while its code is in the processor's cache.
        parsed = list(map(_parsed, deliveries))
        read = [_read(site, *pair, maps) for pair in zip(deliveries, parsed, strict=True)]
        refused = [(one.refused, None) for one in read if one.refused]
        for (message, _), arrival, _ in read:
            if message and arrival:
                (large if needs_parts(message, arrival.content) else small).append(arrival)
        if small or refused:
            with transaction(connection):
                patients.lock_patients(connection)
                held_messages.add_held(connection, refused)
                touched = Filing(connection, small).file()
                counts = Reassessor(site, connection, maps).reassess(touched)
    metrics.count_answers(counts)
    try:
        for arrival in large:
            take_in_parts(site, arrival)
    except Unavailable as error:  # A part may have been stored.
        raise outages.commit_unknown() from error
    return [one.received for one in read]


def _parsed(delivery: Delivery) -> Message | Refusal:
    try:
        return parse_message(*delivery)
    except (InvalidInput, TooLarge) as refusal:
        return refusal


def _read(site: Site, delivery: Delivery, message: Message | Refusal, maps: CodeMaps) -> _Read:
    if isinstance(message, Refusal):
        return _refused(delivery, None, InvalidInput.of(message.causes))
    try:
        check_processing(message, site.settings.takes_test_messages)
        content = read_feed_message(message, maps, site.settings.zone)
    except (InvalidInput, TooLarge) as refusal:
        return _refused(delivery, message, InvalidInput.of(refusal.causes))
    held = [
        _held(message, content.digest, causes_of(entry.unread)) if entry.unread else None
        for entry in content.entries
    ]
    return _Read(Received(message), Arrival(content, message.sender, held) if held else None)


def _refused(delivery: Delivery, message: Message | None, refusal: Refusal) -> _Read:
    digest = digest_of(message) if message else digest_of_bytes(delivery.body)
    if message and refusal.code in ("unsupported_message", "not_production"):
        # A whole stream of these may come, and one entry says it all.
        digest = digest_of_bytes(
            f"{message.sender} {message.header.whole(9)} {refusal.code}".encode()
        )
    message = message or header_of(delivery.body)
    causes = [Unread(cause.code, cause.message) for cause in refusal.causes]
    return _Read(Received(message, refusal), None, _held(message, digest, causes))


def _held(message: Message | None, digest: str, causes: list[Unread]) -> Held:
    sender, control_id = (message.sender, message.header.whole(10)) if message else ("", "")
    return Held(digest, sender, control_id[:_MAX_NAME], causes)
