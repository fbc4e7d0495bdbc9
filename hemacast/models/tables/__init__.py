"""Reading a hospital's spreadsheet into a cohort, or into one panel for each row."""

from hemacast.models.tables.cohorts import read_cohort
from hemacast.models.tables.limits import MAX_FILE_BYTES
from hemacast.models.tables.mapping import Survey, survey, template
from hemacast.models.tables.panels import read_panels
from hemacast.models.tables.reading import Reading, TableFile
from hemacast.models.tables.report import ColumnReport, FileReport, ImportReport

__all__ = [
    "MAX_FILE_BYTES",
    "ColumnReport",
    "FileReport",
    "ImportReport",
    "Reading",
    "Survey",
    "TableFile",
    "read_cohort",
    "read_panels",
    "survey",
    "template",
]
