"""The laboratory's own remarks, such as platelet clumps, which can undo a number."""

import re
from collections.abc import Collection, Sequence

from hemacast.intake.results.recognition import Result
from hemacast.labs.loinc import COMMENT_CODES

_REMARK = re.compile(r"comment|remark|\bnote|morpholog|smear|\bfilm", re.IGNORECASE)
_NOT_A_FIGURE = re.compile(r"[^\d\s.,<>=]")
_SENTENCE_WORDS = 4


def comments_by_result(results: Sequence[Result]) -> list[tuple[Result, list[str]]]:
    """Remarks on the inputs and on their orders. Those on other tests are not ours to repeat."""
    doubtful = [result for result in results if result.value is None or result.source.comments]
    orders = {result.source.order for result in results if result.name} if doubtful else set()
    return [(result, texts) for result in doubtful if (texts := comments_of(result, orders))]


def comments_of(result: Result, orders: Collection[str]) -> list[str]:
    """`orders` are those that hold an input."""
    source = result.source
    if source.status == "withdrawn" and not result.name:
        return []
    words = source.texts[0] if source.texts and source.number is None else ""
    if result.name:
        # A number that was withdrawn says nothing of why.
        is_excuse = result.value is None and not result.unreadable and _NOT_A_FIGURE.search(words)
        texts = [words, *source.comments] if is_excuse else source.comments
        return [f"{result.name}: {text}" for text in texts]
    if not source.codes:
        return source.comments if not source.order or source.order in orders else []
    is_remark = any(code.code in COMMENT_CODES for code in source.codes)
    is_prose = _REMARK.search(source.label) or (
        source.order and words.count(" ") >= _SENTENCE_WORDS
    )
    if re.search(r"[^\W\d]", words) and (is_remark or (is_prose and source.order in orders)):
        return [f"{source.label}: {words}" if source.label else words, *source.comments]
    return []
