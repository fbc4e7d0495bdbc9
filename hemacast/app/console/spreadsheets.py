"""Scoring a spreadsheet, which comes back with its answers. The file is never kept."""

import codecs

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.uploads import ChosenFiles, mapping_page, options_for
from hemacast.app.http.access import TheCaller
from hemacast.app.http.large_work import TAKES_FILES
from hemacast.app.http.parameters import AnsweringTask
from hemacast.app.http.state import TheSite
from hemacast.app.rendering.scores_csv import Scores, scores_csv
from hemacast.errors import InvalidInput, Refusal
from hemacast.services import spreadsheets

router = console_router("clinician")


@router.get("/score/{task}")
def score_form(request: Request, task: AnsweringTask) -> Response:
    return mapping_page(request, "score", task, {})


@router.post("/score/{task}", **TAKES_FILES)
def score(
    request: Request,
    task: AnsweringTask,
    typed: Typed,
    files: ChosenFiles,
    site: TheSite,
    caller: TheCaller,
) -> Response:
    """Shows how the file is read, or scores it. Each try sends it again."""
    refusal = None
    try:
        options = options_for(files, typed)
        if len(files) > 1:
            raise InvalidInput("several_files", "Score one file at a time.")
        if typed.get("step") == "score":
            try:
                *_, scores = spreadsheets.score(
                    site, task, files[0], options, caller.name, scores_csv, with_source=True
                )
                return _download(task.name, scores)
            except InvalidInput as found:
                refusal = found
        survey = spreadsheets.preview(task, files[0], options)
    except Refusal as found:
        return mapping_page(request, "score", task, typed, refusal=found)
    return mapping_page(request, "score", task, typed, survey, refusal)


def _download(task: str, scores: Scores) -> Response:
    pieces = [codecs.BOM_UTF8, *scores.pieces]  # without the mark, Excel misreads accents
    headers = {
        "Content-Length": str(sum(map(len, pieces))),
        "Content-Disposition": f'attachment; filename="{task}-answers.csv"',
        "X-Rows-Answered": str(scores.answered),
        "X-Rows-Refused": str(scores.refused),
        "X-Rows-Critical": str(len(scores.critical_rows)),
    }
    return StreamingResponse(iter(pieces), headers=headers, media_type="text/csv")
