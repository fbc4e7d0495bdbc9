"""The digests by which the starters' public cohorts are known again."""

from pathlib import Path

import orjson

from hemacast.models.starters.sources import SOURCES, Source
from hemacast.models.tasks import task_named
from scripts.cohorts import ESOPHAGEAL_FILES, read_files, table_file

# Together, each task's columns tell one patient from thousands of others.
_COLUMNS = {
    "anemia-type": ("hemoglobin", "rbc", "mcv", "mchc", "rdw"),
    "esophageal-survival": ("age", "sex", "tnm_stage", "follow_up"),
    "pancreatic-cancer": ("ca19_9", "age", "sex"),
}
FILES = (
    ("anemia-type", "Kilicarslan, Celik and Sahin", "anemia-turkey.csv"),
    ("anemia-type", "Ghosh's HPLC data", "anemia-bengal.csv"),
    ("anemia-type", "a Thai alpha-thalassemia table", "thalassemia/anemia-thailand.csv"),
    ("anemia-type", "CDC NHANES 2001-2002", "anemia-nhanes.csv"),
    ("esophageal-survival", "GEO GSE53622 and GSE53624", ESOPHAGEAL_FILES[0]),
    ("esophageal-survival", "TCGA-ESCA", ESOPHAGEAL_FILES[1]),
    ("pancreatic-cancer", "Debernardi et al.", "pancreatic-debernardi.csv"),
)


def write_sources(folder: Path) -> None:
    sources = []
    for task, name, file in FILES:
        cohort = read_files(task_named(task), table_file(folder / file))
        sources.append(tuple(Source.of(task, name, cohort, _COLUMNS[task])))
    SOURCES.write_bytes(orjson.dumps(sources, option=orjson.OPT_APPEND_NEWLINE))
