"""Deleting a method's fits, for when something has changed that no key can see."""

from pathlib import Path

from knnbench.core.errors import unknown_name
from knnbench.engine.prune import delete
from knnbench.engine.staleness import flag_if_outdated
from knnbench.plan.adoption import earlier_folders
from knnbench.plan.study import Study
from knnbench.store.loaded import generations


def forget(study: Study, method: str) -> list[Path]:
    """`method` is a name in the study. That of an entry with a grid stands for all its variants."""
    runs = [run for run in study.runs if method in (run.variant.name, run.variant.entry)]
    runs = runs or [run for run in study.runs if method == run.variant.method]
    if not runs:
        names = dict.fromkeys(variant.entry for variant in study.variants)
        raise unknown_name(f"method in {study.name}", method, names)
    folders = {folder for run in runs for folder in generations(run.first_folder)}
    # Or they would be adopted again.
    folders |= {folder for run in runs for folder, same in earlier_folders(run).items() if same}
    delete(sorted(folders))
    flag_if_outdated(study)
    return sorted(folders)
