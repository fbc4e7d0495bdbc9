"""A request that a new installation can answer, since its task has a starter model."""

from hemacast.models.tasks import task_named

ANEMIA = task_named("anemia-type")


def predict(http, patient_id=None, **options):
    panel = {"patient_id": patient_id, **ANEMIA.example}
    return http.post(f"/v1/predict/{ANEMIA.name}", json=panel, **options)
