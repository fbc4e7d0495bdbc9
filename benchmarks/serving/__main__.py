"""One prediction over HTTP: Hemacast with everything on, beside peers that serve a bare model.

Each server is one process on one core. The rounds alternate, and the median round is reported.
"""

import json
from pathlib import Path

import numpy as np

from benchmarks.environments import peer_python
from benchmarks.load import Load, load, on_core
from benchmarks.report import print_table
from benchmarks.sites import PREDICT, activate_survival_model, panels, throwaway_site
from hemacast.store.versions import load_release
from tests.support.servers import free_port, is_listening, wait_for
from tests.support.sites import HEMACAST, Site
from tests.support.synthetic import SURVIVAL

_ROUNDS = 3
_ROWS = np.random.default_rng(1).standard_normal((200, 17)).round(2).tolist()


def _centres(site: Site) -> int:
    """How many the shared model has. The clusters' own are not charged to the peers."""
    with site.database.read() as connection:
        return len(load_release(connection, SURVIVAL, 1).model.predictor.shared.centres)


def _start_peer(site: Site, peer: str, port: int, *arguments) -> str:
    variables = [f"CENTRES={_centres(site)}", f"PYTHONPATH={Path.cwd()}", "OPENBLAS_NUM_THREADS=1"]
    variables += [f"BENTOML_HOME={site.folder}", "BENTOML_DO_NOT_TRACK=True"]
    program = ["env", *variables, *on_core(0), peer_python(peer).with_name(peer)]
    site.start(*arguments, program=program, cwd=site.folder)
    wait_for(lambda: is_listening(port), what=peer)
    return f"http://127.0.0.1:{port}"


def _mlserver(site: Site, batching: bool) -> tuple[str, list]:
    folder, port = site.folder / f"mlserver-{batching}", free_port()
    server = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "debug": False}
    server |= {"parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "bare", "implementation": "benchmarks.serving.peer_mlserver.Runtime"}
    model |= {"max_batch_size": 16, "max_batch_time": 0.002} if batching else {}
    folder.mkdir()
    (folder / "settings.json").write_text(json.dumps(server))
    (folder / "model-settings.json").write_text(json.dumps(model))
    tensor = {"name": "x", "shape": [1, 17], "datatype": "FP64"}
    url = _start_peer(site, "mlserver", port, "start", folder)
    return f"{url}/v2/models/bare/infer", [{"inputs": [tensor | {"data": row}]} for row in _ROWS]


def _bentoml(site: Site) -> tuple[str, list]:
    port = free_port()
    arguments = ["benchmarks.serving.peer_bentoml:Bare", "--host", "127.0.0.1", "--port", port]
    url = _start_peer(site, "bentoml", port, "serve", *arguments, "--working-dir", Path.cwd())
    return f"{url}/predict", [{"row": row} for row in _ROWS]


def main() -> None:
    with throwaway_site() as site:
        activate_survival_model(site)
        ours = site.serve(program=[*on_core(0), *HEMACAST])
        targets = {
            "Hemacast": (ours.url + PREDICT, panels(200)),
            "MLServer": _mlserver(site, batching=False),
            "MLServer, adaptive batching": _mlserver(site, batching=True),
            "BentoML": _bentoml(site),
        }
        site.http(ours).post(PREDICT, json=panels(1)[0]).raise_for_status()
        wait_for(lambda: "worker_ready" in ours.output(), what="the idle worker")
        rounds: dict[str, list[Load]] = {name: [] for name in targets}
        for seconds in (3, *[8] * _ROUNDS):
            for name, target in targets.items():
                rounds[name].append(load(*target, site.admin_key, seconds))
        medians = {name: sorted(loads[1:])[_ROUNDS // 2] for name, loads in rounds.items()}
        rate = medians["Hemacast"].per_second
        print_table(
            f"Serving, 16 connections, {_centres(site)} centres",
            ["Server", "Requests a second", "Median (ms)", "p99 (ms)", "Hemacast's ratio"],
            [
                [
                    name,
                    f"{per_second:,.0f}",
                    f"{p50:.1f}",
                    f"{p99:.1f}",
                    f"{rate / per_second:.1f}x",
                ]
                for name, (per_second, p50, p99) in medians.items()
            ],
        )
        memory = ours.family()[0].memory_info().rss / 1e6
        print(f"\nThe API process holds {memory:.0f} MB afterwards.")


if __name__ == "__main__":
    main()
