"""Throwaway installations for the benchmarks, and the synthetic patients sent to them."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from hemacast.labs.catalogue import CHOICES
from hemacast.models.tasks import task_named
from tests.support.sites import Site
from tests.support.synthetic import SURVIVAL, cohort_csv

PREDICT = f"/v1/predict/{SURVIVAL}"


@contextmanager
def throwaway_site(**settings) -> Iterator[Site]:
    settings = {"requests_per_second": 1_000_000} | settings  # One key sends all the load.
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder), **settings)) as site:
        yield site


def checked(site: Site, *arguments) -> str:
    result = site.run(*arguments)
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout


def signed_in(site: Site, http: httpx.Client) -> dict[str, str]:
    """Signs the admin in to the console, and gives the field that every form needs."""

    def token_of(page: str) -> dict[str, str]:
        return {"csrf": re.search(r'name="csrf" value="(\w+)"', http.get(page).text)[1]}

    http.cookies.clear()
    http.post("/sign-in", data=token_of("/sign-in") | {"key": site.admin_key})
    return token_of("/assessments")


def activate_survival_model(site: Site, rows: int = 340) -> None:
    """The default method, on all 20 inputs."""
    cohort = site.folder / "cohort.csv"
    cohort.write_bytes(cohort_csv(SURVIVAL, rows))
    checked(site, "train", SURVIVAL, cohort, "--activate")


def panels(count: int, seed: int = 7) -> list[dict]:
    table = csv.DictReader(io.StringIO(cohort_csv(SURVIVAL, count, seed).decode()))
    inputs = task_named(SURVIVAL).inputs
    return [
        {"patient_id": f"P-{number * 7919 % 1_000_003}"}
        | {name: row[name] if name in CHOICES else float(row[name]) for name in inputs}
        for number, row in enumerate(table)
    ]
