"""What the pages that take a table share: the chosen files, and the page that maps them."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import UploadFile

from hemacast.app.console.mapping_form import file_forms, options_from, settings_in
from hemacast.app.console.pages import page
from hemacast.app.http.large_work import table_in
from hemacast.errors import InvalidInput, Refusal
from hemacast.intake.tables import PageOptions, Survey, TableFile
from hemacast.intake.tables.limits import MAX_FILES, check_limit
from hemacast.models.tasks.declaration import Task


async def _chosen_files(request: Request) -> list[TableFile]:
    uploads = (await request.form()).getlist("file")
    check_limit(len(uploads), MAX_FILES, "files")
    return [
        table_in(upload) for upload in uploads if isinstance(upload, UploadFile) and upload.filename
    ]


ChosenFiles = Annotated[list[TableFile], Depends(_chosen_files)]


def options_for(files: list[TableFile], typed: Mapping[str, str]) -> PageOptions:
    if not files:
        raise InvalidInput("no_files", "Choose the file. It is not kept between tries.")
    return options_from({} if typed.get("step") == "reset" else typed)


def mapping_page(
    request: Request,
    template: str,
    task: Task,
    typed: Mapping[str, str],
    survey: Survey | None = None,
    refusal: Refusal | None = None,
) -> Response:
    """With no survey, the page keeps all that was typed."""
    if survey:
        typed = settings_in(survey) | {"name": typed.get("name", "")}
    forms = file_forms(task, survey) if survey else []
    return page(request, template, refusal, task=task, typed=typed, survey=survey, forms=forms)
