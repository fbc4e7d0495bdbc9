"""The files that the manual asks its reader to bring, filled with synthetic patients."""

import numpy as np

from tests.support.synthetic import SURVIVAL, cohort_csv


def whole_files():
    """Those whose contents the manual does not show."""
    return {
        "cohort.csv": cohort_csv(SURVIVAL, 150),
        "later-patients.csv": cohort_csv(SURVIVAL, 100, seed=1),
        "new-patients.csv": cohort_csv(SURVIVAL, 25, seed=2),
    }


def further_rows(name):
    """What follows the first rows of a file, which the manual shows."""
    rng, lines = np.random.default_rng(0), []
    for number in range(100, 250):
        age, albumin, hemoglobin = rng.normal([64, 39, 125], [9, 4, 14]).round().astype(int)
        death = rng.exponential(70) * np.exp((albumin - 39) / 4 - (age - 64) / 20)
        lost = rng.uniform(40, 120)
        months, died = f"{min(death, lost) + 0.1:.1f}", int(death < lost)
        sex, cea = rng.integers(1, 3), f"{rng.lognormal(1.2, 0.9):.1f}"
        lauren = rng.choice(["intestinal", "diffuse", "mixed"])
        drawn = f"T-{number},2021-03-02 08:00"
        rows = {
            "export.csv": f"{number},{age},{sex},{hemoglobin},{albumin / 10},{months},{died}",
            "labs.csv": f"{drawn},Hemoglobin,{hemoglobin / 10},g/dL\n{drawn},Albumin,{albumin},g/L",
            "follow-up.csv": f"T-{number},2021-03-04,{months},{died}",
            "gastric.csv": f"{age},{albumin},{cea},{lauren},{months},{['no', 'yes'][died]}",
        }
        lines += [f"{rows[name]}\n"] if name in rows else []
    return "".join(lines)
