"""Reasons to trust an answer less: a patient unlike those learned from, gaps, unused results."""

import numpy as np

from hemacast.errors import Notice
from hemacast.labs.analyte import Quantity
from hemacast.labs.catalogue import MALE
from hemacast.labs.panel import Panel
from hemacast.labs.ranges import is_outside
from hemacast.labs.relations import DERIVATIONS
from hemacast.labs.rules.critical import flagged_inputs
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.model import Model
from hemacast.models.inference.scoring import ModelOutput
from hemacast.models.inference.version import AnyVersion, ModelVersion

_MAX_NAMED = 20
_UNFAMILIAR: Notice = {
    "code": "unlike_training_data",
    "message": "This panel is unlike those that the model learned from; trust the answer less.",
}


def results_not_used(version: AnyVersion, panel: Panel, limits: Limits) -> list[Notice]:
    """Names what was sent, and neither the model nor a rule made anything of."""
    unused = panel.values.keys() - version.used
    if not panel.unread and unused.issubset(panel.derived):
        return []
    unused -= flagged_inputs(panel, limits)
    for name, first, second, _ in reversed(DERIVATIONS):
        if name in panel.derived:
            unused -= {name} if name in unused else {first, second}
    names = [*(name for name in version.task.analytes if name in unused), *panel.unread]
    if not names:
        return []
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    message = f"Sent, but not used for this result: {', '.join(names[:_MAX_NAMED])}{more}."
    return [{"code": "results_not_used", "message": message}]


def understated(
    version: ModelVersion, panel: Panel, output: ModelOutput, limits: Limits
) -> list[str]:
    """The inputs that the model saw as milder than they are, where that may hide a danger.

    That is any abnormal value. One with no reference range is spared if it favours the call.
    """
    model, values, names = version.model, panel.values, []
    for name in output.clipped:
        if name not in values or not isinstance(version.task.analytes[name], Quantity):
            continue
        if reference := limits.reference_for(name, values.get("sex") == MALE):
            is_harmless = not is_outside(values[name], reference)
        else:
            row = [np.nan if one == name else values.get(one, np.nan) for one in model.inputs]
            if_typical = model.probabilities(np.array([row]))[0, output.call]
            is_harmless = output.probabilities[output.call] >= if_typical
        names += [] if is_harmless else [name]
    return names


def doubts_about(
    model: Model, panel: Panel, output: ModelOutput, imputed: list[str]
) -> list[Notice]:
    """Why the model's estimate may not hold for this patient."""
    doubts: list[Notice] = []
    unseen, values = [], panel.values
    for name, levels in model.levels_seen.items():
        if name in values and values[name] not in levels:
            unseen.append(name)
    if output.clipped or unseen:
        names = ", ".join(dict.fromkeys([*output.clipped, *unseen]))
        message = f"Outside what the model learned from: {names}. Its estimate may be far off."
        doubts.append({"code": "unlike_training_data", "message": message})
    elif output.unfamiliar:
        doubts.append(_UNFAMILIAR)
    if imputed:
        message = f"Missing, and filled with typical values: {', '.join(imputed)}."
        doubts.append({"code": "imputed_inputs", "message": message})
    return doubts
