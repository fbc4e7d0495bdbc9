"""HTTP load from `wrk`, on a server of ours on this machine."""

import json
import os
import shutil
import subprocess
import tempfile
from typing import NamedTuple

CONNECTIONS = 16
_SCRIPT = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Authorization"] = "Bearer %s"
local bodies, sent = {%s}, 0
local requests = {}
function init()
  for i, body in ipairs(bodies) do requests[i] = wrk.format(nil, nil, nil, body) end
end
function request() sent = sent + 1; return requests[sent %% #requests + 1] end
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3, errors.status + errors.timeout + errors.read + errors.connect)
end
"""


class Load(NamedTuple):
    per_second: float
    median_ms: float
    p99_ms: float


def on_core(position: int) -> list[str]:
    """A command prefix. The server gets the first core and the load generator the last."""
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[position])]


def load(url: str, bodies: list, key: str = "", seconds=8, connections=CONNECTIONS) -> Load:
    if not shutil.which("wrk"):
        raise SystemExit("This benchmark needs wrk: apt-get install wrk")
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(_SCRIPT % (key, ",".join(f"[==[{json.dumps(body)}]==]" for body in bodies)))
        script.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", script.name]
        output = subprocess.check_output([*on_core(-1), "wrk", *options, url], text=True)
    *figures, failures = map(float, output.splitlines()[-1].split())
    if failures:
        raise SystemExit(f"{failures:.0f} requests to {url} failed.")
    return Load(*figures)
