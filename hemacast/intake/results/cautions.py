"""What a clinician should know about the results behind a panel."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from hemacast.errors import Notice
from hemacast.intake.results.comments import comments_by_result
from hemacast.intake.results.flags import analyser_flags
from hemacast.intake.results.latest import collection_start
from hemacast.intake.results.pregnancy import is_trimester_uncertain
from hemacast.intake.results.recognition import PREGNANCY_SOURCES, STANDING, Result
from hemacast.intake.results.reported import Report
from hemacast.intake.results.times import Span
from hemacast.intake.results.window import TOO_FAR_APART, UNDATED, window_of
from hemacast.labs.catalogue import SECOND_LINE

RESULTS_WITHHELD = "results_withheld"
TRIMESTER_UNCERTAIN = "trimester_uncertain"
_SECOND_LINE = frozenset(SECOND_LINE)
_MAX_COMMENTS = 30
_DOUBTFUL_STATUSES = {
    "preliminary": ("preliminary_results", "Preliminary, and may change"),
    "unstated": ("unknown_status", "Not stated to be final"),
}


def caution(code: str, message: str, names: Iterable[str | None] | None = None) -> list[Notice]:
    """With `names` it lists them, and there is nothing to say if there are none."""
    if names is None:
        return [{"code": code, "message": message}]
    listed = ", ".join(sorted(set(filter(None, names)))) if names else ""
    return caution(code, f"{message}: {listed}.") if listed else []


def cautions(
    report: Report,
    results: Sequence[Result],
    used: Mapping[str, Result],
    collected: Span | None,
    needed: Collection[str],
) -> list[Notice]:
    if aside := _SECOND_LINE.intersection(used).difference(needed):
        used = {name: one for name, one in used.items() if name not in aside}
    # Most results are final, of the panel's own date and in use, and call for no word.
    notable = not collected or [
        one
        for one in used.values()
        if one.source.status in _DOUBTFUL_STATUSES or one.source.collected != collected
    ]
    passed_over = [one for one in results if one.unused and one.name in needed]
    notices = []
    if notable or passed_over:
        notices += _of_timing(passed_over, used, collected)
        notices += _of_statuses(passed_over, used, collected)
    return [
        *notices,
        *_of_pregnancy(results, used, collected, needed),
        *_of_the_request(report),
        *analyser_flags(results, used),
        *_of_the_laboratory(results, collected),
    ]


def _of_timing(
    results: Sequence[Result], used: Mapping[str, Result], collected: Span | None
) -> list[Notice]:
    times = {name: one.source.collected for name, one in used.items() if name not in STANDING}
    if collected is None:
        return caution("undated_results", "No collection time is readable for", times)
    undated = [one.name for one in results if one.unused is UNDATED]
    earlier = [name for name, own in times.items() if own and own.gap(collected).days]
    apart = [one.name for one in results if one.unused is TOO_FAR_APART and one.name not in used]
    return [
        *caution("undated_results", "Not used, for want of a collection time", undated),
        *caution("results_combined", "Collected on another day than the latest result", earlier),
        *caution("results_too_far_apart", "Not used, being too far apart in time", apart),
    ]


def _of_statuses(
    results: Sequence[Result], used: Mapping[str, Result], collected: Span | None
) -> list[Notice]:
    lacking = [
        one.name
        for one in results
        if one.name and one.value is None and not one.unreadable and _is_current(one, collected)
        if one.name not in used or collection_start(one) > collection_start(used[one.name])
    ]
    notices = caution("results_without_value", "The latest is pending, withdrawn or empty", lacking)
    for status, (code, message) in _DOUBTFUL_STATUSES.items():
        notices += caution(code, message, (n for n in used if used[n].source.status == status))
    return notices


def _of_pregnancy(
    results: Sequence[Result],
    used: Mapping[str, Result],
    collected: Span | None,
    needed: Collection[str],
) -> list[Notice]:
    noted = [one for one in results if one.name in PREGNANCY_SOURCES and one.name in needed]
    if not noted or collected is None or "pregnancy_trimester" in used:
        return []
    evidence = {name: [one for one in noted if one.name == name] for name in PREGNANCY_SOURCES}
    if not is_trimester_uncertain(collected.start, evidence):
        return []
    message = (
        "The trimester comes from a diagnosis noted weeks from the collection, and may have "
        "changed. Check it: the hemoglobin cut-off depends on it."
    )
    return caution(TRIMESTER_UNCERTAIN, message)


def _of_the_request(report: Report) -> list[Notice]:
    notices = []
    if report.unresolved:
        message = f"Results that the request names but does not hold: {len(report.unresolved)}."
        notices += caution("unresolved_references", message)
    if report.is_partial:
        notices += caution("partial_results", "Only one page of the patient's record was sent.")
    if report.has_withheld:
        notices += caution(RESULTS_WITHHELD, "The EHR withheld some of this patient's results.")
    return notices


def _of_the_laboratory(results: Sequence[Result], collected: Span | None) -> list[Notice]:
    remarked = comments_by_result(results)
    if not remarked:
        return []
    texts = {
        f"Laboratory comment: {text}": None
        for result, texts in remarked
        if _is_current(result, collected)
        for text in texts
    }
    shown = list(texts)[:_MAX_COMMENTS]
    if len(texts) > len(shown):
        shown.append("The laboratory's report has more comments than these.")
    return [{"code": "lab_comment", "message": text} for text in shown]


def _is_current(result: Result, collected: Span | None) -> bool:
    own = result.source.collected
    return not own or not collected or collected.start - own.start <= window_of(result.name)
