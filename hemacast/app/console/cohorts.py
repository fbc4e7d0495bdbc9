"""Uploading a cohort and correcting how it is read. The file itself is never kept."""

from fastapi import Request, Response

from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.pages import page, redirect
from hemacast.app.console.uploads import ChosenFiles, mapping_page, options_for
from hemacast.app.http.access import TheCaller, caller_of
from hemacast.app.http.downloads import cohort_template
from hemacast.app.http.large_work import TAKES_FILES
from hemacast.app.http.parameters import TheTask
from hemacast.app.http.state import TheSite, site_of
from hemacast.errors import InvalidInput, Refusal
from hemacast.services import cohorts, erasure

router = console_router("admin")


@router.get("/cohorts")
def list_cohorts(request: Request, site: TheSite) -> Response:
    return page(request, "cohorts", cohorts=cohorts.list_cohorts(site))


@router.get("/upload/{task}")
def upload_form(request: Request, task: TheTask) -> Response:
    return mapping_page(request, "upload", task, {})


@router.get("/upload/{task}/template")
def download_template(task: TheTask) -> Response:
    return cohort_template(task)


@router.post("/upload/{task}", **TAKES_FILES)
def upload(request: Request, task: TheTask, typed: Typed, files: ChosenFiles) -> Response:
    """Shows how the files are read, or stores them. Each try sends them again."""
    site, step = site_of(request), typed.get("step")
    refusal = None
    try:
        options = options_for(files, typed)
        if step == "store":
            try:
                new = cohorts.read_files(task, files, options, typed.get("name"))
                stored = cohorts.store_cohort(site, new, caller_of(request).name)
                return redirect(f"/cohorts/{stored['id']}")
            except InvalidInput as found:
                refusal = found
        # A remembered mapping is offered once, and is never applied without being shown.
        recall = step != "store" and "seen" not in typed
        survey = cohorts.preview_files(site, task, files, options, recall)
    except Refusal as found:
        return mapping_page(request, "upload", task, typed, refusal=found)
    return mapping_page(request, "upload", task, typed, survey, refusal)


@router.post("/cohorts/{id}/erase")
def erase(request: Request, id: str, typed: Typed, site: TheSite, caller: TheCaller) -> Response:
    erased = erasure.erase_cohort(site, id, caller.name, "artifacts" in typed)
    return page(request, "erased", erased=erased)
