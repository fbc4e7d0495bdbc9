"""A request's headers and body, read more cheaply than by Starlette's general forms."""

from io import BytesIO

from starlette.requests import ClientDisconnect, Request


def header(request: Request, name: bytes) -> str:
    """The first with this name, which is in lower case. Empty if there is none."""
    for sent, value in request.scope["headers"]:
        if sent == name:
            text: str = value.decode("latin-1")
            return text
    return ""


async def take_body(request: Request) -> bytes:
    """The whole body, which cannot be read again."""
    body = BytesIO()  # Joining a large one's pieces at the end would stall the event loop.
    while (message := await request.receive())["type"] == "http.request":
        body.write(message.get("body", b""))
        if not message.get("more_body"):
            return body.getvalue()
    raise ClientDisconnect
