"""Where a card's lines and ticks go. The template plots.html draws them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hemacast.app.rendering.formats import amount

Json = dict[str, Any]
_ACROSS, _UP = (58, 326), (226, 10)  # the plotting area in a drawing of 350 by 272
_LABEL_GAP = 12


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    pixels: tuple[float, float]
    write: Callable[[float], str] = amount

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.pixels[0] + share * (self.pixels[1] - self.pixels[0]), 1)


class Line(NamedTuple):
    name: str
    style: str  # a class of card.css, which sets both colour and dashes
    points: str


@dataclass
class Chart:
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    dots: list[tuple[float, float, float, float]] = field(default_factory=list)  # x, y, low, high
    labels: list[tuple[float, float, str]] = field(default_factory=list)

    def draw(self, name: str, style: str, xs: Iterable[float], ys: Iterable[float | None]) -> None:
        pairs = zip(xs, ys, strict=True)
        points = " ".join(f"{self.x.at(x)},{self.y.at(y)}" for x, y in pairs if y is not None)
        self.lines.append(Line(name, style, points))

    def dot(self, x: float, y: Json) -> None:
        value, low, high = (self.y.at(y[end]) for end in ("value", "low", "high"))
        self.dots.append((self.x.at(x), value, low, high))


def ticks(low: float, high: float) -> list[float]:
    """About five round numbers that span the range."""
    if high == low:
        high = low + 1
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * 6.001 >= high - low)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, last + 1)]


def baseline_title(baseline: Json) -> str:
    name: str = baseline["name"]
    return name[0].upper() + name[1:]


def roc(report: Json, name: str) -> Chart:
    chart = Chart(_shares("1 \N{MINUS SIGN} specificity", _ACROSS), _shares("Sensitivity", _UP))
    rates = [0, *report["grids"]["roc"]]
    chart.draw("Chance", "guide", [0, 1], [0, 1])
    if (rule := report["rule"]) and rule["class"] == name:
        chart.draw("Rule's score", "rule", rates, [0, *rule["roc"]])
    if baseline := report["baseline"]:
        chart.draw(
            baseline_title(baseline), "baseline", rates, [0, *baseline["curves"][name]["roc"]]
        )
    chart.draw("Model", "model", rates, [0, *report["curves"][name]["roc"]])
    return chart


def calibration(report: Json, name: str) -> Chart:
    groups = report["curves"][name]["calibration"]
    top = max((max(g["predicted"], g["observed"]["high"]) for g in groups), default=1)
    chart = Chart(_shares("Predicted", _ACROSS, top), _shares("Observed", _UP, top))
    ends = [0, chart.x.ticks[-1]]
    chart.draw("Perfect", "guide", ends, ends)
    observed = [group["observed"]["value"] for group in groups]
    chart.draw("Model, with 95% intervals", "model", [g["predicted"] for g in groups], observed)
    for group in groups:
        chart.dot(group["predicted"], group["observed"])
    return chart


def decision(report: Json, name: str) -> Chart:
    thresholds = report["grids"]["net_benefit"]
    share = report["performance"]["classes"][name]["observed"]["value"]
    benefits = Axis("Net benefit", ticks(-share / 20, share), _UP)
    chart = Chart(_shares("Risk at which one would act", _ACROSS, thresholds[-1]), benefits)
    everyone = [share - (1 - share) * risk / (1 - risk) for risk in thresholds]
    chart.draw("Act on none", "guide", [0, thresholds[-1]], [0, 0])
    chart.draw("Act on all", "rule", thresholds, everyone)
    if baseline := report["baseline"]:
        chart.draw(
            baseline_title(baseline),
            "baseline",
            thresholds,
            baseline["curves"][name]["net_benefit"],
        )
    chart.draw("Model", "model", thresholds, report["curves"][name]["net_benefit"])
    return chart


def convergence(points: list[list[Any]]) -> Chart | None:
    finite = [(iteration, cost) for iteration, cost in points if cost is not None]
    if len(finite) < 2:
        return None
    iterations, costs = zip(*finite, strict=True)
    # A gain in the fifth digit must look flat.
    top = max(*costs, min(costs) + abs(min(costs)) / 20)
    chart = Chart(
        Axis("Iteration", ticks(0, max(iterations[-1], 5)), _ACROSS),
        Axis("Best cost", ticks(min(costs), top), _UP),
    )
    chart.draw("", "model", iterations, costs)
    return chart


def survival(clusters: Json) -> Chart | None:
    """Each curve is numbered at its end, so that neither colour nor dashes need be told apart."""
    months = clusters["months"]
    groups = [group for group in clusters["groups"] if group.get("alive")]
    if not groups:
        return None
    parts = 5 if months[-1] % 5 == 0 else 4
    across = Axis("Months", [months[-1] * part / parts for part in range(parts + 1)], _ACROSS)
    lowest = min(share for group in groups for share in group["alive"] if share is not None)
    chart = Chart(across, _shares("Event-free", _UP)._replace(ticks=ticks(min(lowest, 0.5), 1)))
    ends = []
    for place, group in enumerate(groups):
        alive = [share for share in group["alive"] if share is not None]
        corners = [month for month in months[: len(alive)] for _ in range(2)][1:]
        levels = [share for share in alive for _ in range(2)][:-1]
        chart.draw(f"Cluster {group['cluster']}", f"series{place % 5}", corners, levels)
        ends.append((chart.y.at(alive[-1]), across.at(corners[-1]), str(group["cluster"])))
    floor = 0.0
    for y, x, number in sorted(ends):
        floor = max(y, floor + _LABEL_GAP)
        chart.labels.append((x + 5, floor + 4, number))
    return chart


def importance_axis(importance: list[Json]) -> Axis:
    """In percent of the bar's cell."""
    lost = [entry["auc_lost"] for entry in importance]
    low, high = min(0, *(one["low"] for one in lost)), max(0.01, *(one["high"] for one in lost))
    return Axis("AUC lost", [low, high], (1, 99))


def _shares(title: str, pixels: tuple[float, float], top: float = 1) -> Axis:
    return Axis(title, ticks(0, top), pixels, lambda share: f"{100 * share:g}%")
