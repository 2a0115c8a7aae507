"""The set-up that fails, its repairs, and three fixed rules."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import pandas as pd

from benchmarks.jobs.ablations import counting_job
from benchmarks.jobs.common import Job, rows_job
from benchmarks.jobs.replication import evaluate_baseline
from sgnutils.studies.repairs import FAILING_BY_MODE, FOLDERS, RULES, rule_file
from sgnutils.training import splits

_RULES_PLAY = "Easy-dense", "Hard-dense"  # no rule depends on the reward


def _rule_rows(rule: str, mode: str) -> pd.DataFrame:
    settings = FAILING_BY_MODE[mode]
    return evaluate_baseline(RULES[rule], splits.test(settings), settings)


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for rule, mode in product(RULES, _RULES_PLAY):
        yield rows_job("repairs", rule_file(rule, mode), partial(_rule_rows, rule, mode))
    for (settings, folder), seed in product(FOLDERS.items(), seeds):
        yield counting_job("repairs", folder, settings.replace(seed=seed))
