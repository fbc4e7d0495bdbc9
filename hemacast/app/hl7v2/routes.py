"""HL7 v2 over HTTP: the feed, or one message assessed for one task."""

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from hemacast.app.hl7v2 import replies
from hemacast.app.http import basic, bodies, limits
from hemacast.app.http.access import caller_of, guarded_router
from hemacast.app.http.problems import headers_for, status_of
from hemacast.app.http.state import site_of
from hemacast.callers import Caller
from hemacast.errors import InvalidInput, Refusal
from hemacast.intake.hl7v2.message import ER7, Message, header_of, parse_message
from hemacast.intake.hl7v2.reader import read_oru
from hemacast.services.feed.receiving import Delivery, Feed
from hemacast.services.lab_orders import assess_message
from hemacast.services.large_messages import apart_if_large
from hemacast.services.site import Site
from hemacast.services.site_tasks import find_task

_CONTENT = {ER7: bodies.TEXT}
_PLAIN = "text/plain"
_MEDIA_TYPES = (ER7, "application/hl7-v2", "application/hl7-v2+er7", _PLAIN)
_TASK = bodies.TASK_PARAMETER | {"required": False, "description": "Leave out for the feed"}


def _reply(request: Request, body: str, status: int = 200) -> Response:
    """In the request's own content type. Only a success may have that of HL7."""
    sent = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    media_type = _PLAIN if status != 200 else sent if sent in _MEDIA_TYPES else ER7
    headers = basic.CHALLENGE if status == 401 else headers_for(status)
    return Response(body, status, headers, f"{media_type}; charset=utf-8")


def _refuse(request: Request, refusal: Refusal) -> Response:
    """What is wrong with a message's content is told in HL7 alone, or engines would resend it."""
    message: Message | None = request.scope.get("hl7_message")
    is_about_content = message is not None and isinstance(refusal, InvalidInput)
    verdict = replies.verdict_on(refusal) if is_about_content else "AR"
    body = replies.acknowledgement(message, verdict, refusal.causes)
    return _reply(request, body, 200 if is_about_content else status_of(refusal))


router = guarded_router("client", "HL7 v2", identify=basic.key_or_password_holder, refuse=_refuse)


@router.post(
    "/hl7v2",
    summary="Take a message of the feed, or assess it for a task",
    response_class=Response,
    responses={
        200: {"content": _CONTENT},
        204: {"description": "MSH-15 and MSH-16 ask for no reply"},
        **bodies.refusals_as({_PLAIN: bodies.TEXT}),
    },
    openapi_extra=bodies.takes(_CONTENT | {_PLAIN: bodies.TEXT}, _TASK),
    max_body_size=limits.MESSAGE_BODY,
)
async def take_message(request: Request) -> Response:
    """One message in. With `task` the reply holds its result; without, it is an ACK."""
    delivery = Delivery(await request.body(), request.headers.get("content-type", ""))
    if "task" not in request.query_params:
        return await _to_the_feed(request, delivery)
    site, caller, task = site_of(request), caller_of(request), request.query_params["task"]
    reply = await apart_if_large(
        site, caller.id, len(delivery.body), _assess, delivery, task, caller
    )
    if isinstance(reply, str):
        return _reply(request, reply)
    request.scope["hl7_message"], refusal = reply
    raise refusal


async def _assess(
    site: Site, delivery: Delivery, task_name: str, caller: Caller
) -> str | tuple[Message, Refusal]:
    """The reply, or a refusal with the header to answer it by."""
    message = await run_in_threadpool(parse_message, *delivery)
    try:
        task = await find_task(site, task_name)
        oru = await run_in_threadpool(read_oru, message)
        return replies.results(
            message, oru, *await assess_message(site, task, message, oru, caller)
        )
    except Refusal as refusal:
        return Message(message.header, []), refusal


async def _to_the_feed(request: Request, delivery: Delivery) -> Response:
    feed: Feed = request.app.state.feed
    try:
        message, refusal = await feed.take(delivery, caller_of(request).id)
    except Refusal:
        request.scope["hl7_message"] = header_of(delivery.body)
        raise
    if refusal and not message:
        raise refusal
    # HTTP has room for one reply, and the first is the one that a sender waits for.
    owed = replies.to_the_feed(message, refusal)
    return _reply(request, owed[0]) if owed else Response(status_code=204)
