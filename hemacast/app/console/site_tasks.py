"""Drafting a site's own task from a table, and editing its definition."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response

from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.pages import page, redirect
from hemacast.app.console.uploads import ChosenFiles, options_for
from hemacast.app.http.access import TheCaller, caller_of
from hemacast.app.http.large_work import TAKES_FILES
from hemacast.app.http.parameters import TheTask
from hemacast.app.http.state import TheSite, site_of
from hemacast.errors import Conflict, Refusal
from hemacast.models.tasks.site.text import read_toml, write_toml
from hemacast.services import site_tasks

router = console_router("admin")

_INPUT = "input:"


@router.get("/tasks")
def list_tasks(request: Request) -> Response:
    return page(request, "site_tasks")


@router.post("/task-draft", **TAKES_FILES)
def draft(request: Request, typed: Typed, files: ChosenFiles) -> Response:
    try:
        options = options_for(files, typed)
        return page(request, "task_draft", draft=site_tasks.draft(files[0], options))
    except Refusal as refusal:
        return page(request, "site_tasks", refusal)


@router.post("/tasks")
def define(request: Request, typed: Typed) -> Response:
    """From the draft's fields or from the editor, where a refused one can be put right."""
    site, editing = site_of(request), typed.get("editing", "")
    text = typed["definition"] if "definition" in typed else _written(typed)
    if typed.get("step") == "edit":
        return page(request, "task_editor", text=text, editing="")
    try:
        given = read_toml(text.encode())
        if given.get("name") != editing and given.get("name") in list(site_tasks.tasks_of(site)):
            raise Conflict("task_exists", "A task has that name already. Choose another.", "name")
        task, is_new = site_tasks.define(site, given, caller_of(request).name)
    except Refusal as refusal:
        return page(request, "task_editor", refusal, text=text, editing=editing)
    return redirect(f"/upload/{task.name}" if is_new else "/tasks")


@router.get("/tasks/{task}")
def edit(request: Request, task: TheTask) -> Response:
    text = write_toml(site_tasks.definition_of(task))
    return page(request, "task_editor", text=text, editing=task.name)


@router.post("/tasks/{task}/remove")
def remove(task: TheTask, site: TheSite, caller: TheCaller) -> Response:
    site_tasks.remove(site, task, caller.name)
    return redirect("/tasks")


def _written(typed: Mapping[str, str]) -> str:
    """The draft's form as a definition. The box of each input holds its line."""
    head: dict[str, Any] = {key: typed.get(key, "") for key in ("name", "title", "outcome")}
    if head["outcome"] == "survival":
        months = typed.get("horizon_months", "")
        is_whole = months.isdecimal() and len(months) < 9
        head["horizon_months"] = int(months) if is_whole else months
        head |= {"public_prior": True} if "public_prior" in typed else {}
    else:
        head |= {"target": typed["target"]} if typed.get("target") else {}
    if head["outcome"] != "classes" and typed.get("event", "").strip():
        head["event"] = typed["event"].strip()
    if head["outcome"] == "classes":
        head["classes"] = [name.strip() for name in typed.get("classes", "").split(",")]
    lines = [
        f"{line}\n"
        for key, line in typed.items()
        if key.startswith(_INPUT) and key.removeprefix(_INPUT) != head.get("target")
    ]
    return write_toml(head) + "".join(lines)
