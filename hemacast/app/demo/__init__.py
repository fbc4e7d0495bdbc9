"""The demo: the starters, a synthetic model for each other task, and a few synthetic patients."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

from hemacast.app.demo.patients import FIRST_ID, admit_patients
from hemacast.errors import Conflict, NotFound
from hemacast.models.starters import shipped_starters
from hemacast.models.tasks import all_tasks, task_named
from hemacast.models.tasks.declaration import Task
from hemacast.services import access, cohorts, jobs, keys, versions
from hemacast.services.site import Site

_ACTOR = "demo"
_PATIENTS = 400
_SHOWN_TASK = "anemia-type"
_SHOWN_PANEL = {"sex": "female", "age": 34, "hemoglobin": 8.5, "rbc": 4.0, "mcv": 70}
_OPTIONS = {"population": "synthetic patients made for the demo", "folds": 3}
_SMALL_SEARCH = {"particles": 6, "iterations": 3}


@contextmanager
def demo_in_background(site: Site, url: str) -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_prepare, args=[site, url, stopping])
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _prepare(site: Site, url: str, stopping: threading.Event) -> None:
    for job in jobs.list_jobs(site):
        if job.created_by == _ACTOR and job.is_unfinished:
            with suppress(Conflict):
                jobs.cancel(site, job.id, _ACTOR)
    _admit_patients(site)
    print(_welcome(site, url), flush=True)  # The starters answer already.
    waiting = [_submit(site, task) for task in all_tasks().values() if _needs_model(site, task)]
    if waiting:
        print("\nMeanwhile, the tasks that have no starter get synthetic models:", flush=True)
    while waiting and not stopping.wait(0.3):
        waiting = [job_id for job_id in waiting if not _activate_when_done(site, job_id)]
        if not waiting:
            print("Training is finished.", flush=True)


def _admit_patients(site: Site) -> None:
    """Their assessments are sent to no receiver."""
    with closing(Site(site.settings.model_copy(update={"mllp_send_to": None}))) as quiet:
        admit_patients(quiet)


def _needs_model(site: Site, task: Task) -> bool:
    made = versions.list_versions(site, task)
    return task.name not in shipped_starters() and not any(version["active"] for version in made)


def _submit(site: Site, task: Task) -> str:
    new = cohorts.make_synthetic(task, "Synthetic demo cohort", _PATIENTS)
    cohort_id = cohorts.store_cohort(site, new, _ACTOR)["id"]
    budget = {n: v for n, v in _SMALL_SEARCH.items() if n in task.methods[0].options.model_fields}
    return jobs.submit(site, cohort_id, jobs.Training(options=_OPTIONS | budget), _ACTOR).id


def _activate_when_done(site: Site, job_id: str) -> bool:
    job = jobs.get_job(site, job_id)
    if job.is_unfinished:
        return False
    if job.version is not None:
        versions.activate(site, task_named(job.task), job.version, _ACTOR, True, "The demo")
    print(f"  {job.task}: {job.error or job.state}", flush=True)
    return True


def _welcome(site: Site, url: str) -> str:
    with suppress(NotFound):
        keys.revoke_key(site, _ACTOR, _ACTOR)
    key = keys.create_key(site, _ACTOR, "admin", _ACTOR)
    holder = access.key_holder(site, key)
    assert holder is not None
    link = access.create_link(site, holder)
    hours = access.LINK_LIFETIME / timedelta(hours=1)
    panel = json.dumps(_SHOWN_PANEL)
    return f"""\
The demo is ready. Its patients and some of its models are synthetic: it is not for patient care.

  Console:      {url}/sign-in/{link}
                (signs you in; after {hours:g} hours, use the key)
  Patients:     {FIRST_ID} to DEMO-8
  OpenAPI page: {url}/docs

To ask for an answer, paste these two lines into another terminal:

export KEY={key}
curl -s {url}/v1/predict/{_SHOWN_TASK} -H "Authorization: Bearer $KEY" -d '{panel}'

Ctrl-C stops the demo."""
