"""Rebuilds the starters of the tasks named after the cohorts' folder, or all: `make starters`."""

import sys
from pathlib import Path

from hemacast.models.starters import write_starter
from scripts.starters.anemia import anemia_starter
from scripts.starters.esophageal import esophageal_starter
from scripts.starters.pancreatic import pancreatic_starter
from scripts.starters.sources import write_sources

BUILDERS = {
    "anemia-type": anemia_starter,
    "esophageal-survival": esophageal_starter,
    "pancreatic-cancer": pancreatic_starter,
}

if __name__ == "__main__":
    for task in sys.argv[2:] or BUILDERS:
        write_starter(task, BUILDERS[task](Path(sys.argv[1])))
    write_sources(Path(sys.argv[1]))
