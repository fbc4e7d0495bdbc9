"""What a task declares. Schemas, forms, templates and prefetch queries all derive from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

from hemacast.arrays import Bools, Floats
from hemacast.errors import InvalidInput
from hemacast.labs.analyte import Analyte, Choice, Own
from hemacast.labs.catalogue import ANALYTES
from hemacast.labs.cohort import Cohort
from hemacast.labs.panel import Panel
from hemacast.labs.rules.limits import Limits
from hemacast.models.learning.methods.base import Method, MethodOptions
from hemacast.models.tasks.findings import Finding, RuleFindings, Tone
from hemacast.models.tasks.options import TaskOptions
from hemacast.models.tasks.outcomes import Outcome, Survival

ADULT_AGE = 18
MAX_MISSING_SHARE = 0.25
DEATH = "death"
_SURVIVAL_FIELDS = ("interval", "curve", "horizon_months", "threshold", "cluster")
_NEVER_IMPUTED = ("age", "sex", "tnm_stage")


class TrainedModel(Protocol):
    """What a task may know of the model that answers for it."""

    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def class_shares(self) -> Floats: ...
    @property
    def threshold(self) -> float | None: ...
    @property
    def levels_seen(self) -> dict[str, list[float]]: ...
    @property
    def evidence(self) -> str: ...
    @property
    def options(self) -> dict[str, Any]: ...


class Case(NamedTuple):
    """One patient, and what the model made of them."""

    values: Mapping[str, float]
    rules: RuleFindings
    probabilities: list[float]  # in the order of model.classes
    call: int
    model: TrainedModel
    limits: Limits


class Rule(NamedTuple):
    """The clinical rule that a model should beat: it calls `event` where score > cutoff."""

    name: str
    event: str
    inputs: tuple[str, ...]
    score: Callable[..., Any]
    cutoff: float
    otherwise: str | None = None  # what it calls below the cut-off, if that is a disease too


class Scope(NamedTuple):
    """The patients for whom the model, and not a rule, gives the answer."""

    includes: Callable[[Cohort], Bools]
    otherwise: str


class Diagnosis(NamedTuple):
    """The condition that a patient must have for the task to apply."""

    name: str
    icd10_prefixes: tuple[str, ...]
    snomed_codes: tuple[str, ...]


class RulesAlone(NamedTuple):
    """How a task answers by its rules when the model can give no estimate."""

    needs: tuple[str, ...]
    # Takes the findings and why there is no estimate. None if the rules found nothing either.
    interpret: Callable[[RuleFindings, str], Finding | None]


def _no_rules(_panel: Panel, _limits: Limits) -> RuleFindings:
    return RuleFindings()


@dataclass(frozen=True, eq=False)
class Task:
    """One clinical question: its inputs, its outcome, its methods and how to word its result."""

    name: str
    title: str
    description: str
    inputs: tuple[str, ...]
    outcome: Outcome
    results: Mapping[str, Tone]  # from `declare_results`
    methods: tuple[Method[Any], ...]  # the default first
    options: type[TaskOptions]
    interpret: Callable[[Case], Finding]
    example: dict[str, Any]
    # For the demo's synthetic cohort: how each class differs from the example.
    synthetic: dict[str, dict[str, float]]
    reports: tuple[str, ...] = ()  # the further fields of `findings` that its answers have
    required: tuple[str, ...] = ()  # needed for an estimate, whatever the model uses
    context: tuple[str, ...] = ()  # read by `interpret`, never by the model
    find: Callable[[Panel, Limits], RuleFindings] = _no_rules  # what needs no model
    rule_inputs: tuple[str, ...] = ()  # what `find` reads, beside `required` and `context`
    rules_alone: RulesAlone | None = None
    also_logged: tuple[str, ...] = ()  # modelled as logs, beside the skewed analytes
    youngest_age: float = 0  # below this the task's own rules say nothing
    rule: Rule | None = None
    scope: Scope | None = None
    diagnosis: Diagnosis | None = None
    has_public_prior: bool = True  # whether its survival is that from any cause of death
    # Only a site's task has these.
    definition: dict[str, Any] | None = None
    event: str = DEATH  # what a survival outcome's `died` stands for
    own: Own = field(default_factory=dict)
    ordinary: tuple[tuple[str, bool], ...] = ()  # tests that its disease makes high (true) or low

    @cached_property
    def analytes(self) -> Mapping[str, Analyte]:
        """Every input that the task can read, by name."""
        return {**ANALYTES, **self.own}

    @property
    def has_own_classes(self) -> bool:
        """Whether its results are a site's words, and mean only what they say."""
        return "classes" in (self.definition or ())

    @property
    def schema_name(self) -> str:
        """Starts the names of its schemas, and differs for any two tasks."""
        if self.definition:
            return f"Own_{self.name.replace('-', '_')}_"
        return self.name.title().replace("-", "")

    def takes(self, name: str, value: float) -> bool:
        """Whether a value that was stored under another of its definitions is one in this."""
        analyte = self.analytes.get(name)
        return value in analyte.levels.values() if isinstance(analyte, Choice) else bool(analyte)

    @property
    def answer_fields(self) -> tuple[str, ...]:
        """The fields of its answers' JSON, beside those that every answer has."""
        return (
            (*_SURVIVAL_FIELDS, *self.reports)
            if isinstance(self.outcome, Survival)
            else self.reports
        )

    def indispensable(self, used: tuple[str, ...]) -> tuple[str, ...]:
        """The inputs that are never imputed for a model that uses `used`."""
        also = [name for name in _NEVER_IMPUTED if name in used and name not in self.required]
        return (*self.required, *also)

    def refused_without(self, used: tuple[str, ...]) -> tuple[str, ...]:
        """The inputs without which there is no answer at all."""
        return self.rules_alone.needs if self.rules_alone else self.indispensable(used)

    def option_schemas(self, method: Method[Any]) -> dict[str, Any]:
        """The JSON Schema of each option of this task with `method`."""
        options: type[MethodOptions] = method.options
        return _schemas(self.options) | _schemas(options)

    def method(self, name: str | None) -> Method[Any]:
        for method in self.methods:
            if name in (None, method.name):
                return method
        known = ", ".join(method.name for method in self.methods)
        raise InvalidInput("unknown_method", f"The methods of {self.name} are: {known}.", "method")


@cache
def _schemas(options: type[MethodOptions]) -> dict[str, Any]:
    schemas: dict[str, Any] = options.model_json_schema()["properties"]
    return schemas
