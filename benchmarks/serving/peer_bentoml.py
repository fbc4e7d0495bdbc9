"""The bare model as a BentoML service."""

import bentoml
import numpy as np

from benchmarks.serving import bare_model


@bentoml.service(
    workers=1,
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
)
class Bare:
    @bentoml.api
    async def predict(self, row: list[float]) -> float:
        return float(bare_model.predict(np.array([row]))[0])
