"""The work-up against the published Turkish labels: `python -m benchmarks.anemia_workup`.

Kilicarslan, Celik and Sahin give each anemic patient one class. It is iron deficiency if ferritin
is under 15 or the saturation under 20%, else folate under 4, else B12 under 200, else none.
"""

import csv
from collections import Counter

from benchmarks.cohorts import cohort_path
from benchmarks.report import print_table
from hemacast.errors import InvalidInput
from hemacast.labs.catalogue import QUANTITIES
from hemacast.labs.panel import read_panel
from hemacast.labs.rules.limits import GENERAL_LIMITS
from hemacast.models.tasks.anemia_rules import find_anemia

_COLUMNS = {
    "HGB": "hemoglobin",
    "RBC": "rbc",
    "MCV": "mcv",
    "MCH": "mch",
    "FERRITTE": "ferritin",
    "TSD": "transferrin_saturation",
    "FOLATE": "folate",
    "B12": "b12",
}
_CLASSES = {"2": "iron_deficiency", "3": "folate_deficiency", "4": "b12_deficiency"}
# The value behind each cause, and the bands in which the two definitions part.
_BANDS = {
    "iron_deficiency": ("ferritin", (15, 30, 45, 100)),
    "folate_deficiency": ("folate", (3, 4, 4.4)),
    "b12_deficiency": ("b12", (180, 200, 350)),
}


def agreement() -> Counter[tuple[str, bool, str, str]]:
    """Anemic patients by cause, whether the authors gave it, our status, and the value's band."""
    counts: Counter[tuple[str, bool, str, str]] = Counter()
    with cohort_path("as-published/SKILICARSLAN_Anemia_DataSet.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        fields = {
            name: {"value": float(row[header]), "unit": QUANTITIES[name].unit}
            for header, name in _COLUMNS.items()
        }
        try:
            panel = read_panel({"sex": "male" if row["GENDER"] == "1" else "female", **fields})
        except InvalidInput:
            counts["any", row["All_Class"] != "0", "refused", ""] += 1
            continue
        found = find_anemia(panel, GENERAL_LIMITS)
        is_anemic = bool(found.who and found.who["anemic"])
        counts["anemia", row["All_Class"] != "0", "anemic" if is_anemic else "not", ""] += 1
        for one in found.workup or ():
            if is_anemic and one["cause"] in _BANDS:
                name, edges = _BANDS[one["cause"]]
                under = [f"{name} <{edge:g}" for edge in edges if panel.values[name] < edge]
                is_labelled = _CLASSES.get(row["All_Class"]) == one["cause"]
                counts[one["cause"], is_labelled, one["status"], [*under, "higher"][0]] += 1
    return counts


if __name__ == "__main__":
    counts, statuses = agreement(), ("supported", "indeterminate", "unlikely")
    rows = (
        [
            cause,
            label,
            *(sum(n for k, n in counts.items() if k[:3] == (cause, label, s)) for s in statuses),
        ]
        for cause in _BANDS
        for label in (True, False)
    )
    print_table("The work-up among the anemic", ["Cause", "Published label", *statuses], rows)
    header = ["Cause", "Published label", "Status", "Value", "Patients"]
    print_table("By value", header, ([*kind, count] for kind, count in sorted(counts.items())))
