"""The part of an answer that no later release may change. Its wording may improve."""

from pathlib import Path

RELEASES = Path(__file__).parent / "releases"
_LASTING = ("result", "probability", "probabilities", "likelihood_ratio", "cluster", "factors")


def answers_of(admin, task, version, panels):
    how = {"force": True, "reason": "A compatibility test"}
    admin.post(f"/v1/models/{task}/versions/{version}/activate", json=how).raise_for_status()
    batch = admin.post(f"/v1/predict/{task}/batch", json=panels).json()
    assert batch["answered"] == len(panels), batch
    return [flat({name: answer.get(name) for name in _LASTING}) for answer in batch["results"]]


def flat(part, path=""):
    """Each leaf by its path, which is the shape that `pytest.approx` compares."""
    if not isinstance(part, dict | list):
        return {} if part is None else {path: part}
    children = part.items() if isinstance(part, dict) else enumerate(part)
    return {k: v for name, child in children for k, v in flat(child, f"{path}/{name}").items()}
