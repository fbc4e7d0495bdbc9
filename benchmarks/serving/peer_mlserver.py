"""The bare model as an MLServer runtime."""

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.serving.bare_model import predict


class Runtime(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        risks = predict(NumpyCodec.decode_input(payload.inputs[0]))
        output = NumpyCodec.encode_output("risk", risks)
        return InferenceResponse(model_name=self.name, outputs=[output])
