"""The release rule, and what the figures mean in plain words."""

from typing import Any

from hemacast.models.evaluation.estimates import Interval
from hemacast.models.evaluation.scored import CATCH_ALL

CHANCE_LIMIT = 0.55
_FEW_FOUND = 0.5
_TOLERANCE = 0.1  # a large cohort proves miscalibration that is too small to matter
_STANDINGS = {"better": "beats", "worse": "is worse than", "level": "is not shown to beat"}
_WEAKER_GROUPS = {
    "sex": "The AUC is lower than overall in one sex: {}.",
    "age": "Among patients of like age the AUC is lower than overall: {}.",
}


def release(auc: Interval, baseline: dict[str, Any] | None) -> dict[str, Any]:
    reasons = []
    if auc["low"] < CHANCE_LIMIT:
        # Rounding must not lift the bound to the limit that it failed.
        low = min(auc["low"], CHANCE_LIMIT - 0.001)
        reasons.append(
            f"The model is too close to chance: its 95% AUC interval, {low:.3f} to "
            f"{auc['high']:.3f}, reaches below {CHANCE_LIMIT}."
        )
    if baseline and baseline["standing"] == "worse":
        reasons.append(
            "The model is worse than logistic regression on the same patients: its AUC is lower "
            f"by {-baseline['difference']['value']:.3f}, and the paired 95% interval lies wholly "
            "below zero."
        )
    return {"ready": not reasons, "reasons": reasons}


def verdict(appraisal: dict[str, Any]) -> str:
    auc, baseline, rule = appraisal["performance"]["auc"], appraisal["baseline"], appraisal["rule"]
    measured = f"AUC {auc['value']:.3f}, 95% interval {auc['low']:.3f} to {auc['high']:.3f}"
    if auc["low"] < CHANCE_LIMIT:
        return f"The model is too close to chance to rely on ({measured})."
    rivals: dict[str, list[str]] = {}
    if baseline:
        rivals[baseline["standing"]] = ["logistic regression"]
    if rule:
        one_of_several = len(appraisal["confusion"]["called"]) > 2
        scope = f" for {appraisal['labels'][rule['class']].lower()}" if one_of_several else ""
        rivals.setdefault(rule["standing"], []).append(f"the clinical rule{scope} ({rule['name']})")
    standings = [
        f"{_STANDINGS[standing]} {(' or ' if standing == 'level' else ' and ').join(names)}"
        for standing, names in rivals.items()
    ]
    compared = f"; by AUC it {', and '.join(standings)}" if standings else ""
    return f"The model does better than chance ({measured}){compared}."


def cautions(appraisal: dict[str, Any]) -> list[str]:
    """What these figures show to be wrong, or cannot show."""
    labels, cohort = appraisal["labels"], appraisal["cohort"]
    found = []
    classes = appraisal["performance"]["classes"]
    for name, figures in classes.items():
        if len(classes) > 1 and figures["auc"]["low"] < CHANCE_LIMIT:
            found.append(
                f"{labels[name]}: too close to chance (AUC {figures['auc']['value']:.3f})."
            )
        found += [f"{labels[name]}: {fault}." for fault in _calibration_faults(figures)]
    missed = [
        f"{labels[name]} ({figures['sensitivity']['value']:.0%} found)"
        for name, figures in classes.items()
        if name != CATCH_ALL and figures["sensitivity"]["value"] < _FEW_FOUND
    ]
    if missed:
        found.append(f"The model's calls miss most cases of: {', '.join(missed)}.")
    if appraisal["not_judged"]:
        names = ", ".join(labels[name] for name in appraisal["not_judged"])
        found.append(f"Too few patients are known to have, or not to have: {names}.")
    overall = appraisal["performance"]["auc"]["value"]
    for by, remark in _WEAKER_GROUPS.items():
        weaker = [
            f"{group['name'].lower()} ({figures['auc']['value']:.3f})"
            for group in appraisal["subgroups"]
            if group["by"] == by
            and (figures := group["performance"])
            and figures["auc"]["high"] < overall
        ]
        if weaker:
            found.append(remark.format(", ".join(weaker)))
    if cohort["set_labelled_rows"]:
        found.append(
            f"{cohort['set_labelled_rows']:,} rows name several possible classes. A class's "
            "figures leave out the rows that are unsure of it, and accuracy leaves out all of "
            "them, so predictive values and calibration describe a selected group."
        )
    return found


def _calibration_faults(figures: dict[str, Any]) -> list[str]:
    found = []
    slope, observed = figures["calibration_slope"], figures["observed"]
    if slope and (slope["high"] < 1 or slope["low"] > 1) and abs(slope["value"] - 1) > _TOLERANCE:
        fault = "extreme" if slope["value"] < 1 else "cautious"
        found.append(f"the probabilities are too {fault} (calibration slope {slope['value']:.2f})")
    predicted = figures["mean_predicted"]
    slack = _TOLERANCE * min(observed["value"], 1 - observed["value"])
    is_sure = not observed["low"] <= predicted <= observed["high"]
    if is_sure and abs(predicted - observed["value"]) > slack:
        found.append(
            f"the probabilities run too {'high' if predicted > observed['value'] else 'low'} "
            f"({predicted:.1%} predicted, {observed['value']:.1%} observed)"
        )
    return found
