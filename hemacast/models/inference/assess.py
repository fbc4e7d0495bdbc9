"""From panels to Answers. The rules come first, and the model cannot overrule them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, filterfalse, islice, repeat
from operator import itemgetter, not_
from typing import NamedTuple, cast

from hemacast.errors import RULE_FINDING, Cause, InvalidInput, Notice, Refusal
from hemacast.labs.catalogue import QUANTITIES, SECOND_LINE
from hemacast.labs.panel import ABOUT_THE_PATIENT, Panel, RefusedPanel, refuse
from hemacast.labs.rules.critical import abnormal_counts, critical_findings
from hemacast.labs.rules.limits import GENERAL_LIMITS, Limits
from hemacast.models.inference.answer import Answer, InputRead, Trust
from hemacast.models.inference.cautions import doubts_about, results_not_used, understated
from hemacast.models.inference.eligibility import why_ineligible
from hemacast.models.inference.scoring import ModelOutput, factors, score
from hemacast.models.inference.version import SUSPENDED, AnyVersion, ModelVersion, SuspendedVersion
from hemacast.models.tasks.declaration import Case, Task
from hemacast.models.tasks.findings import UNDETERMINED, Finding, RuleFindings
from hemacast.models.tasks.wording import listed, percent, percent_range

_CRITICAL = "no reassurance can be given beside that finding"
_MAY_BE_CRITICAL = "a value that is known only by its bound may be critical"
_message = itemgetter("message")


class _Admitted(NamedTuple):
    """A readable panel, and either the ends of its intervals to score or why the model cannot."""

    panel: Panel
    ends: list[Panel]
    obstacles: list[Cause]


def assess(
    version: AnyVersion,
    panels: Sequence[Panel | InvalidInput],
    explain: bool = True,
    limits: Limits = GENERAL_LIMITS,
) -> list[Answer | InvalidInput]:
    """An answer or a refusal for each panel, in order; a refusal that comes in stays one."""
    if isinstance(version, SuspendedVersion):
        return [_by_rules_alone(version, panel, limits) for panel in panels]
    if version.fallback is None:
        return _assess(version, panels, explain, limits)
    further = set(version.model.further_inputs)
    is_full = [isinstance(one, Panel) and further <= one.values.keys() for one in panels]
    full, rest = list(compress(panels, is_full)), list(compress(panels, map(not_, is_full)))
    of_full = iter(_assess(version, full, explain, limits) if full else ())
    of_rest = iter(assess(version.fallback, rest, explain, limits) if rest else ())
    return [next(of_full if has_all else of_rest) for has_all in is_full]


def _assess(
    version: ModelVersion, panels: Sequence[Panel | InvalidInput], explain: bool, limits: Limits
) -> list[Answer | InvalidInput]:
    admitted = [_admit(version, one) if isinstance(one, Panel) else one for one in panels]
    scored = [end.values for one in admitted if isinstance(one, _Admitted) for end in one.ends]
    inputs, missing = version.model.inputs, repeat(math.nan)
    rows = [list(map(values.get, inputs, missing)) for values in scored]
    outputs = iter(score(version.model, rows, explain))
    return [
        _answer_or_refusal(version, one, list(islice(outputs, len(one.ends))), limits)
        if isinstance(one, _Admitted)
        else _with_findings(version.task, one, limits)
        for one in admitted
    ]


def assess_without_model(
    task: Task,
    panels: Sequence[Panel | InvalidInput],
    obstacle: Refusal,
    limits: Limits = GENERAL_LIMITS,
) -> list[InvalidInput]:
    """Each panel's refusal, with what the rules found, when no model can answer."""
    refusals = (refuse(one, obstacle.causes) if isinstance(one, Panel) else one for one in panels)
    return [_with_findings(task, refusal, limits) for refusal in refusals]


def _by_rules_alone(
    version: SuspendedVersion, panel: Panel | InvalidInput, limits: Limits
) -> Answer | InvalidInput:
    task = version.task
    if not isinstance(panel, Panel):
        return _with_findings(task, panel, limits)
    rules = _apply_rules(task, panel, limits)
    finding = task.rules_alone and task.rules_alone.interpret(rules, "The model is suspended.")
    if not finding:
        lacking = [name for name in task.refused_without(()) if name not in panel.values]
        causes = [Cause("missing_input", f"{name} is required.", name) for name in lacking]
        refusal = refuse(panel, [*causes, Cause(SUSPENDED, version.provenance)])
        return _with_findings(task, refusal, limits)
    return _answer(version, panel, rules, finding, None, limits)


def _admit(version: ModelVersion, panel: Panel) -> _Admitted:
    ends = _as_scored(version, panel).interval_ends()
    obstacles: list[Cause] = []
    for end in ends:
        obstacles += why_ineligible(version, end.values)
    return _Admitted(panel, [] if obstacles else ends, obstacles)


def _as_scored(version: ModelVersion, panel: Panel) -> Panel:
    """Without the bounds that only the rules read, such as a CRP of <5."""
    if not panel.comparators:
        return panel
    kept = (name for name in panel.comparators if name in version.needed or name not in SECOND_LINE)
    return replace(panel, comparators={name: panel.comparators[name] for name in kept})


def _apply_rules(task: Task, panel: Panel, limits: Limits) -> RuleFindings:
    rules = task.find(panel, limits)
    rules.critical = critical_findings(panel, limits)
    rules.abnormal = abnormal_counts(panel, limits, grades_anemia=rules.who is not None)
    return rules


def _with_findings(task: Task, refusal: InvalidInput, limits: Limits) -> InvalidInput:
    """A panel that cannot be assessed still says what the rules found in it."""
    if not isinstance(refusal, RefusedPanel):
        return refusal
    rules = _apply_rules(task, refusal.panel, limits)
    found = [Cause(one["code"], one["message"]) for one in (*rules.critical, *rules.abnormal)]
    at_fault = {cause.field for cause in refusal.causes if cause.code != "missing_input"}
    # With one of these unreadable, the task's rules might have applied another patient's limits.
    if rules.is_notable and at_fault.isdisjoint(ABOUT_THE_PATIENT):
        found.append(Cause(RULE_FINDING, rules.statement))
    return refuse(refusal.panel, [*refusal.causes, *found])


def _answer_or_refusal(
    version: ModelVersion, admitted: _Admitted, outputs: list[ModelOutput], limits: Limits
) -> Answer | InvalidInput:
    task, (panel, ends, obstacles) = version.task, admitted
    rules, finding = _apply_rules(task, panel, limits), None
    findings = []
    for end, output in zip(ends, outputs, strict=True):
        case = Case(end.values, rules, output.probabilities, output.call, version.model, limits)
        findings.append(task.interpret(case))
    if findings:
        scored = _as_scored(version, panel)
        finding = _across_interval(task, scored, findings) if scored.comparators else findings[0]
        obstacles = [] if finding else [_depends_on_bound(scored)]
    if not finding and task.rules_alone:
        finding, outputs = task.rules_alone.interpret(rules, _in_short(obstacles)), []
    if not finding:
        return _with_findings(task, refuse(panel, obstacles), limits)
    return _answer(version, panel, rules, finding, outputs[0] if outputs else None, limits)


def _in_short(obstacles: list[Cause]) -> str:
    """Why there is no estimate, with the missing inputs named once."""
    missing = dict.fromkeys(c.field or "" for c in obstacles if c.code == "missing_input")
    needs = [f"An estimate needs {' and '.join(missing)}."] if missing else []
    others = dict.fromkeys(cause.message for cause in obstacles if cause.code != "missing_input")
    return " ".join([*needs, *others])


def _heed_dangers(
    task: Task,
    panel: Panel,
    rules: RuleFindings,
    finding: Finding,
    limits: Limits,
    clipped: Sequence[str],
) -> None:
    critical = rules.critical
    if task.ordinary:
        panel = _without_ordinary(task, panel, clipped)
        critical = critical_findings(panel, limits)
    if critical:
        _overrule(task, finding, _CRITICAL)
    elif panel.comparators and any(critical_findings(end, limits) for end in panel.interval_ends()):
        _overrule(task, finding, _MAY_BE_CRITICAL, say_so=True)
    if finding.danger:
        if task.results[finding.result] == "alarming":
            finding.headline += f" The true risk is probably higher: {finding.danger}."
        _overrule(task, finding, finding.danger, say_so=True)


def _heed_extremes(
    version: ModelVersion, panel: Panel, finding: Finding, output: ModelOutput, limits: Limits
) -> None:
    """A model that scored a milder patient than this one cannot reassure."""
    estimate = finding.estimate
    is_by_model = estimate.probability is not None or estimate.likelihood_ratio is not None
    if not is_by_model or version.task.results[finding.result] != "reassuring":
        return
    if names := understated(version, panel, output, limits):
        finding.withhold(f"the model learned from few or no patients with this {listed(names)}")
        finding.warnings += doubts_about(version.model, panel, output, [])


def _without_ordinary(task: Task, panel: Panel, clipped: Sequence[str]) -> Panel:
    """What the task's disease brings is no danger, unless it lies beyond what the model saw."""

    def is_ordinary(name: str, is_high: bool) -> bool:
        low, high = QUANTITIES[name].reference or (-math.inf, math.inf)
        value, sign = panel.values.get(name, math.nan), panel.comparators.get(name, "")
        return value > high and "<" not in sign if is_high else value < low and ">" not in sign

    ordinary = (name for name, is_high in task.ordinary if is_ordinary(name, is_high))
    return panel.without([name for name in ordinary if name not in clipped])


def _overrule(task: Task, finding: Finding, danger: str, say_so: bool = False) -> None:
    """Reassurance goes with all its figures. Any other result stays, but nothing explains it."""
    if task.results[finding.result] == "reassuring":
        finding.withhold(danger)
    elif say_so and danger not in finding.headline:
        finding.detail = f"{finding.detail} Take care: {danger}.".lstrip()
    finding.explained = None


def _across_interval(task: Task, panel: Panel, findings: list[Finding]) -> Finding | None:
    """The finding at the stated bounds, unless the result is another beyond them."""
    finding, results = findings[0], {end.result for end in findings}
    if len(results) > 1:
        definite_results = results - {UNDETERMINED}
        if len(definite_results) > 1 or task.results[definite_results.pop()] != "reassuring":
            return None
        finding = next(end for end in findings if end.result == UNDETERMINED)
    message = f"Only a bound is known for {', '.join(panel.comparators)}."
    finding.warnings.append({"code": "comparator_bound", "message": message})
    if finding.estimate.probability or finding.estimate.likelihood_ratio:
        finding.detail = f"{finding.detail} {_range_of_figures(findings)}".lstrip()
    return finding


def _range_of_figures(findings: list[Finding]) -> str:
    figures = (end.estimate.probability or end.estimate.likelihood_ratio for end in findings)
    known = sorted(filter(None, figures))
    if findings[0].estimate.probability is None:
        figure, ends = "likelihood ratio", [f"{float(f'{value:.2g}'):g}" for value in known]
    else:
        figure, ends = "probability", list(map(percent, known))
    beyond = f"; beyond it the {figure} runs from {ends[0]} to {ends[-1]}"
    return f"The figures are those at the bound{beyond if ends[0] != ends[-1] else ''}."


def _depends_on_bound(panel: Panel) -> Cause:
    names = ", ".join(panel.comparators)
    message = f"The estimate depends on where {names} lies beyond its bound. Give an exact value."
    return Cause("ambiguous_comparator", message, next(iter(panel.comparators)))


def _answer(
    version: AnyVersion,
    panel: Panel,
    rules: RuleFindings,
    finding: Finding,
    output: ModelOutput | None,
    limits: Limits,
) -> Answer:
    _heed_dangers(version.task, panel, rules, finding, limits, output.clipped if output else ())
    if output and output.clipped:
        assert isinstance(version, ModelVersion)
        _heed_extremes(version, panel, finding, output, limits)
    inputs, estimate, doubts = panel.describe(), finding.estimate, []
    if output and (estimate.probability is not None or estimate.likelihood_ratio is not None):
        assert isinstance(version, ModelVersion)
        model = version.model
        imputed = list(filterfalse(inputs.__contains__, model.inputs))
        for name in imputed:
            inputs[name] = model.typical_inputs[model.inputs.index(name)]
        doubts = doubts_about(model, panel, output, imputed)
        _add_figures(version, finding, output)
    cautions: list[Notice] = [
        *rules.notes,
        *finding.warnings,
        *doubts,
        *panel.warnings,
        *results_not_used(version, panel, limits),
    ]
    sentences = [
        *map(_message, rules.critical + rules.abnormal),
        finding.headline,
        finding.detail,
        rules.details,
        *map(_message, cautions),
        version.provenance,
    ]
    return Answer(
        panel.patient_id,
        version.task.name,
        finding.result,
        " ".join(filter(None, sentences)),
        finding.headline,
        finding.detail,
        cast("dict[str, InputRead]", inputs),
        rules,
        estimate,
        Trust(version.description, cautions + version.warnings, limits.version),
        panel.typed_units,
        declared=version.task,
    )


def _add_figures(version: ModelVersion, finding: Finding, output: ModelOutput) -> None:
    """What the model gives beside the probability: factors, the cluster and the curve."""
    estimate = finding.estimate
    if finding.explained is not None:
        estimate.factors = factors(version.model, output, finding.explained)
        estimate.cluster = None if output.cluster is None else output.cluster + 1
    if finding.leans:
        sizes = (
            one["size"] * (1 if one["direction"] == finding.leans else -1)
            for one in estimate.factors
        )
        estimate.factors = estimate.factors if sum(sizes) > 0 else []
    if finding.danger:  # An interval that ignores it would not hold the true risk.
        return
    for point in output.curve or ():
        if point["months"] == estimate.horizon_months:
            estimate.curve, estimate.interval = (
                output.curve,
                {"low": point["low"], "high": point["high"]},
            )
            interval = f"Its 95% interval is {percent_range(point['low'], point['high'])}."
            finding.detail = f"{interval} {finding.detail}".rstrip()
