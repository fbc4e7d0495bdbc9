"""Prometheus metrics. Labels come from our own routes and codes, never from a request."""

import collections
import os
from collections.abc import Iterator, Mapping
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from hemacast.store.tallies import Counts

_REQUESTS = Histogram(
    "hemacast_request_seconds",
    "HTTP requests and their duration",
    ["route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5),
)
_ANSWERS = {
    "result": Counter("hemacast_predictions", "Answers on record", ["task", "result"]),
    "refusal": Counter("hemacast_refusals", "Panels that were not assessed", ["task", "code"]),
}


@cache
def request_timer(route: str, status: int) -> Histogram:
    return _REQUESTS.labels(route, status)


def count_answers(counts: Counts) -> None:
    for (task, kind, code), count in counts.items():
        _ANSWERS[kind].labels(task, code).inc(count)


def answers_counted() -> Counts:
    """All that this process has counted, for a child to hand to its server."""
    counts: Counts = collections.Counter()
    for kind, counter in _ANSWERS.items():
        for sample in next(iter(counter.collect())).samples:
            if sample.name.endswith("_total"):
                task, code = sample.labels.values()
                counts[task, kind, code] = int(sample.value)
    return counts


class _Gauge(Collector):
    def __init__(self, name: str, text: str, label: str, values: Mapping[str, int]) -> None:
        self._family = GaugeMetricFamily(name, text, labels=[label])
        for labelled, value in values.items():
            self._family.add_metric([labelled], value)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield self._family


def exposition(
    jobs: Mapping[str, int], active: Mapping[str, int], review: Mapping[str, int], database_up: bool
) -> bytes:
    """The counters of every API process of this server, and gauges from the database."""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    registry.register(_Gauge("hemacast_jobs", "Jobs in each state", "state", jobs))
    registry.register(_Gauge("hemacast_active_version", "The version that answers", "task", active))
    registry.register(_Gauge("hemacast_model_review", "1 if it needs review", "task", review))
    registry.register(_Gauge("hemacast_up", "1 if working", "part", {"database": database_up}))
    return generate_latest(registry)
