"""Hemacast's own validation, assessment and durable record, served by MLServer.

It checks no key, and keeps no log or metrics of requests. A panel and its answer travel as JSON
text, which spares MLServer from parsing either.
"""

import gc

from fastapi import Request, Response
from jiter import from_json
from mlserver import MLModel
from mlserver.handlers import custom_handler
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput

from hemacast.callers import Caller
from hemacast.labs.panel import read_panel
from hemacast.services.assessing import assess_one
from hemacast.services.recording import AssessmentRequest, assess_and_record
from hemacast.services.site import Site
from hemacast.settings import Settings

_CALLER = Caller("peer", "peer", "client")


def _wanted(panel: bytes) -> AssessmentRequest:
    panels = [read_panel(from_json(panel))]
    return AssessmentRequest("esophageal-survival", panels, _CALLER, "json")


class Runtime(MLModel):
    async def load(self) -> bool:
        self._site = Site(Settings())
        gc.freeze()
        gc.set_threshold(200_000)
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        requests = [_wanted(panel.encode()) for panel in payload.inputs[0].data]
        if self.settings.max_batch_size:
            results = assess_and_record(self._site.database, self._site.models, requests)
            replies = [reply for (reply,) in results]
        else:
            replies = [await assess_one(self._site, request) for request in requests]
        answers = [reply.json.decode() for reply in replies]
        output = ResponseOutput(name="answer", shape=[len(answers)], datatype="BYTES", data=answers)
        return InferenceResponse(model_name=self.name, outputs=[output])

    @custom_handler(rest_path="/predict")
    async def outside_the_protocol(self, request: Request) -> Response:
        reply = await assess_one(self._site, _wanted(await request.body()))
        return Response(reply.json, media_type="application/json")
