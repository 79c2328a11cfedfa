"""Resolve all the data sets of a study, and report the faults of all of them in one error."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from knnbench.core.errors import InputError, about
from knnbench.data.catalogue import Catalogue
from knnbench.plan.data_collections import entry_title, expand, how_to_exclude
from knnbench.plan.datasets import Dataset, resolve_dataset
from knnbench.plan.limits import check_study_size
from knnbench.run.prepare import read_as_planned
from knnbench.store.tables import store_table
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


class StudyData(NamedTuple):
    """The part of a study that can be resolved without importing its methods."""

    name: str
    task: Task
    datasets: list[Dataset]
    settings: dict[str, Any]  # its entry in the config, with one entry for each data set


class _Fault(NamedTuple):
    title: str
    cause: str
    name: str = ""
    collection: dict[str, Any] | None = None


def plan_data(
    name: str,
    settings: dict[str, Any],
    catalogue: Catalogue,
    without_files: bool,
    read_collections: bool = False,
) -> StudyData:
    """With `read_collections`, the files that a pattern matches are read, unless they have been."""
    stored_as = name if without_files else None
    entries, datasets, faults = [], [], []
    with about(f"study {name}"):
        task = find_task(settings["task"])
        for item in settings["datasets"]:
            try:
                members, collection = expand(item, settings, stored_as)
            except InputError as error:
                faults.append(_Fault(entry_title(item), str(error)))
                continue
            entries += members
            for member in members:
                try:
                    data = resolve_dataset(member, settings, catalogue, stored_as)
                    datasets.append(replace(data, collection=collection))
                except InputError as error:
                    own_name = member["name"] if collection else ""
                    faults.append(_Fault(entry_title(member), str(error), own_name, collection))
        settings = settings | {"datasets": entries}
        check_study_size(settings)
        if read_collections:
            faults += _read_files([data for data in datasets if data.collection])
            if faults:  # no job will run, so the study's other files are tried here too
                faults += _read_files([data for data in datasets if not data.collection])
        if faults:
            raise InputError(_describe(faults))
    return StudyData(name, task, datasets, settings)


def _read_files(datasets: list[Dataset]) -> list[_Fault]:
    """Store the tables that are missing for a user's local files, and return the faults."""
    faults = []
    for data in datasets:
        if not data.entry or data.rows.table_file.exists():
            continue
        try:
            table = read_as_planned(json.loads(data.reading_spec))
        except InputError as error:
            faults.append(_Fault(entry_title(data.name), str(error), data.name, data.collection))
        except Exception:  # its job will fail in the same way, and keep the traceback in its log
            continue
        else:
            with suppress(InputError):  # the folder may be read-only
                store_table(table, data.rows.table_file)
    return faults


def _describe(faults: list[_Fault]) -> str:
    """List each cause once. If a setting of the study is wrong, all data sets have the same one."""
    titles: dict[str, list[str]] = {}
    for fault in faults:
        titles.setdefault(fault.cause, []).append(fault.title)
    lines = []
    for cause, (first, *others) in titles.items():
        names = [first, *(title.removeprefix("data set ") for title in others)]
        lines.append(f"{', '.join(names)}: {cause}")
    if len(lines) > 1:
        lines = [f"{len(faults)} data sets cannot be used:", *(f"- {line}" for line in lines)]
    return "\n".join([*lines, *how_to_exclude((each.name, each.collection) for each in faults)])
