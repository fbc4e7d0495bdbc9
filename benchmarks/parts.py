"""What each paper's part adds on the public cohorts, and the figures on the starters' cards."""

from collections.abc import Iterator

from benchmarks.cohorts import public_cohort
from benchmarks.report import print_table
from benchmarks.rivals import COHORTS
from hemacast.models.evaluation.card import build_card
from hemacast.models.starters import read_starter, shipped_starters
from hemacast.models.tasks import task_named
from hemacast.models.training.cross_validation import train
from hemacast.models.training.recipe import Recipe


def _parts() -> Iterator[list]:
    for task, file_name, options, _ in COHORTS:
        run = train(Recipe.of(task_named(task), None, options), public_cohort(task, file_name))
        card = build_card(run)
        about = [f"`{file_name}`", f"`{card['model']['method']}`", card["headline"]["auc"]]
        for ablation in card["ablations"]:
            added = "{value:+.3f} ({low:+.3f} to {high:+.3f})".format_map(ablation["difference"])
            yield [*about, ablation["part"], added]


def _starters() -> Iterator[list]:
    for task, path in shipped_starters().items():
        starter = read_starter(path)
        for judged, figures in ("Out of fold", starter.card), ("Never seen", starter.validation):
            if figures:
                headline = figures["headline"]
                auc = "{auc:.3f} ({auc_low:.3f} to {auc_high:.3f})".format_map(headline)
                yield [f"`{task}`", judged, headline["patients"], auc, headline["rule_auc"]]


if __name__ == "__main__":
    header = ["Cohort", "Method", "AUC", "Part", "It adds (95% interval)"]
    print_table("What each part adds, out of fold, with seed 0", header, _parts())
    header = ["Starter", "Judged", "Patients", "AUC (95% interval)", "The clinical rule's AUC"]
    print_table("The starter models", header, _starters())
