"""One prediction over HTTP: Hemacast beside peers that do its whole job, or serve a bare model.

Every server is held to one core, and the load generator to another. The servers take turns, and
each one's median round is reported.
"""

import json
from pathlib import Path

import numpy as np

from benchmarks.environments import peer_python
from benchmarks.load import Load, load, on_core
from benchmarks.report import headline, print_table
from benchmarks.sites import PREDICT, activate_survival_model, panels, throwaway_site
from hemacast.store.versions import load_version
from tests.support.servers import free_port, is_listening, wait_for
from tests.support.sites import HEMACAST, Site
from tests.support.synthetic import SURVIVAL

_ROUNDS = 5
_SECONDS = 3
_PATIENTS = 2000
_ROWS = np.random.default_rng(1).standard_normal((200, 20)).round(2).tolist()
_WHOLE, _BARE = "The whole job", "A bare model"

Target = tuple[str, list]  # a URL, and the bodies to send it


class Servers:
    def __init__(self, site: Site) -> None:
        self.site, self.panels = site, panels(_PATIENTS)
        activate_survival_model(site)
        with site.database.read() as connection:
            hazard = load_version(connection, SURVIVAL, 1).model.predictor
        # The bare model gets a centre for each sine, cosine and centre that ours evaluates.
        machines = hazard.corrections.machines if hazard.corrections else ()
        waves = hazard.features.frequencies.shape[1]
        self.centres = 2 * waves + sum(len(machine.centres) for machine in machines)

    def hemacast(self) -> Target:
        server = self.site.serve(program=[*on_core(0), *HEMACAST])
        wait_for(lambda: "worker_ready" in server.output(), what="the idle worker")
        return server.url + PREDICT, self.panels

    def bare_mlserver(self, batching: bool) -> Target:
        url = self._mlserver("peer_mlserver", batching)
        return _infer(url, [1, 20], "FP64", _ROWS)

    def whole_mlserver(self, batching: bool) -> Target:
        url = self._mlserver("peer_mlserver_whole", batching)
        return _infer(url, [1], "BYTES", [[json.dumps(panel)] for panel in self.panels])

    def mlserver_route(self) -> Target:
        return f"{self._mlserver('peer_mlserver_whole', batching=False)}/predict", self.panels

    def bentoml(self) -> Target:
        port = free_port()
        arguments = ["benchmarks.serving.peer_bentoml:Bare", "--host", "127.0.0.1", "--port", port]
        url = self._start("bentoml", port, "serve", *arguments, "--working-dir", Path.cwd())
        return f"{url}/predict", [{"row": row} for row in _ROWS]

    def _mlserver(self, module: str, batching: bool) -> str:
        """With no inference workers: on one core or two, they more than halve its rate."""
        port = free_port()
        folder = self.site.folder / f"mlserver-{port}"
        server = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "debug": False}
        server |= {"parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False}
        model = {"name": "peer", "implementation": f"benchmarks.serving.{module}.Runtime"}
        model |= {"max_batch_size": 16, "max_batch_time": 0.002} if batching else {}
        folder.mkdir()
        (folder / "settings.json").write_text(json.dumps(server))
        (folder / "model-settings.json").write_text(json.dumps(model))
        url = self._start("mlserver", port, "start", folder)
        wait_for(lambda: "Loaded model" in self.site.processes[-1].output(), what="its model")
        return url

    def _start(self, peer: str, port: int, *arguments) -> str:
        variables = [f"CENTRES={self.centres}", "OPENBLAS_NUM_THREADS=1"]
        variables += [f"PYTHONPATH={Path.cwd()}", f"BENTOML_HOME={self.site.folder}"]
        variables += ["BENTOML_DO_NOT_TRACK=True"]
        program = ["env", *variables, *on_core(0), peer_python(peer).with_name(peer)]
        self.site.start(*arguments, program=program, cwd=self.site.folder)
        wait_for(lambda: is_listening(port), what=peer)
        return f"http://127.0.0.1:{port}"


def _infer(url: str, shape: list[int], datatype: str, rows: list) -> Target:
    tensor = {"name": "x", "shape": shape, "datatype": datatype}
    return f"{url}/v2/models/peer/infer", [{"inputs": [tensor | {"data": row}]} for row in rows]


def _in_turns(targets: dict[tuple[str, str], Target], key: str) -> dict[tuple[str, str], Load]:
    rounds: dict[tuple[str, str], list[Load]] = {name: [] for name in targets}
    for seconds in (2, *[_SECONDS] * _ROUNDS):
        for name, target in targets.items():
            rounds[name].append(load(*target, key, seconds))
    return {name: sorted(loads[1:])[_ROUNDS // 2] for name, loads in rounds.items()}


def _in_words(load: Load) -> str:
    return f"{load.per_second:,.0f} a second, p99 {load.p99_ms:.1f} ms"


def single() -> None:
    with throwaway_site() as site:
        servers = Servers(site)
        targets = {
            ("Hemacast", _WHOLE): servers.hemacast(),
            ("MLServer, adaptive batching", _WHOLE): servers.whole_mlserver(batching=True),
            ("MLServer, our group commit", _WHOLE): servers.whole_mlserver(batching=False),
            ("MLServer, our group commit on a custom route", _WHOLE): servers.mlserver_route(),
            ("MLServer", _BARE): servers.bare_mlserver(batching=False),
            ("MLServer, adaptive batching", _BARE): servers.bare_mlserver(batching=True),
            ("BentoML", _BARE): servers.bentoml(),
        }
        loads = _in_turns(targets, site.admin_key)
        memory = site.processes[0].family()[0].memory_info().rss / 1e6
    ours = loads["Hemacast", _WHOLE]
    print_table(
        f"One prediction, 16 connections, {servers.centres} centres",
        ["Server", "Work", "Requests a second", "Median (ms)", "p99 (ms)", "Hemacast against it"],
        [
            [*name, f"{rate:,.0f}", f"{p50:.1f}", f"{p99:.1f}", f"{ours.per_second / rate:.2f}x"]
            for name, (rate, p50, p99) in loads.items()
        ],
    )
    print(f"\nHemacast's API process holds {memory:.0f} MB afterwards.")
    for work, title in ((_WHOLE, "doing the same job"), (_BARE, "serving a bare model")):
        best = max(one for (name, its), one in loads.items() if its == work and "MLServer" in name)
        ratio = ours.per_second / best.per_second
        headline(
            f"One prediction, against MLServer {title}", _in_words(ours), _in_words(best), ratio
        )
