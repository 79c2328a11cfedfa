"""The planned studies, as the workflow's rules see them. Most methods take a job's wildcards."""

import json
import math
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.data import openml
from knnbench.data.catalogue import Catalogue, RemoteFile
from knnbench.data.table import load_shape
from knnbench.engine.staleness import plan_marker, report_marker
from knnbench.plan.absent_files import remember
from knnbench.plan.batching import Capacity, on_cores
from knnbench.plan.bundles import bundled, peer_groups
from knnbench.plan.config import check_config, target_studies
from knnbench.plan.datasets import Dataset
from knnbench.plan.libraries import libraries_of, users_code_in
from knnbench.plan.pinned_suites import pin_suites
from knnbench.plan.resources import Needs, fit_needs, reading_needs, score_needs
from knnbench.plan.runs import Batch, Bundle, Run
from knnbench.plan.study import Study, plan_study
from knnbench.plan.study_data import StudyData, plan_data
from knnbench.store import layout
from knnbench.store.spans import span_of

ONE_CORE = on_cores(1)


class Project:
    def __init__(
        self,
        config: dict[str, Any],
        home: Path,
        without_files: bool = False,
        capacity: Capacity | Callable[[], Capacity] = ONE_CORE,
        is_node: bool = False,
    ) -> None:
        """Check the config. Its studies are planned later, when they are first needed.

        `home` is the folder of the Snakefile. Commands that run no job set `without_files`.
        `is_node` is set on a cluster's node, which runs the job that it is given and so makes no
        bundles of its own.
        """
        check_config(config, home / "config" / "config.schema.yaml")
        self.settings = config["studies"]
        self.catalogue_path = home / "resources" / "datasets.yaml"
        self.published = home / "resources" / "published"
        self.mirror = os.environ.get("KNNBENCH_MIRROR") or config["mirror"] or ""
        self.targets = target_studies(config)
        self.time_limit = config["time_limit"]
        self.collected: list[Study] = []  # the studies that this run is to report on
        self._without_files, self._is_node = without_files, is_node
        self._given_capacity = capacity
        self._fit_seconds: dict[str, float] = {}
        self._libraries: dict[tuple[str, ...], str] = {}  # by the code that a job runs
        self._job_sizes: dict[str, int] = {}
        self._studies: dict[str, Study] = {}
        # These map a path below the cache to the data set, run or batch that is stored there.
        self._datasets: dict[str, Dataset] = {}
        self._runs: dict[str, Run] = {}
        self._batches: dict[str, Batch] = {}
        self._peers: dict[str, list[Run]] = {}
        self._own_downloads: dict[str, RemoteFile] = {}
        self.markers: dict[str, str] = {}  # the marker of each fit file that a bundle will write

    @cached_property
    def _capacity(self) -> Capacity:
        """The capacity for jobs. A workflow passes a function, as it learns this only later."""
        given = self._given_capacity
        return given() if callable(given) else given

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue.load(self.catalogue_path)

    @property
    def is_planned(self) -> bool:
        """Whether any study has been asked for."""
        return bool(self._studies)

    def studies(self, target: str) -> list[Study]:
        return [self.study(name) for name in self._names(target)]

    def only_study(self, target: str) -> Study:
        return self.study(self._only_name(target))

    def study_data(self, target: str) -> StudyData:
        """Return a study's data sets, even if one of its methods cannot be imported."""
        return self._data(self._only_name(target), is_target=True)

    def _data(self, name: str, is_target: bool) -> StudyData:
        settings, prepares = self.settings[name], is_target and not self._is_node
        if prepares:
            with about(f"study {name}"):
                pin_suites(settings["datasets"], self.mirror)
        reads = prepares and not self._without_files
        return plan_data(name, settings, self._catalogue, self._without_files, reads)

    @property
    def planned_datasets(self) -> list[Dataset]:
        return [data for study in self._studies.values() for data in study.datasets]

    def _names(self, target: str) -> list[str]:
        if target not in self.targets:
            raise unknown_name("study", target, self.targets)
        return self.targets[target]

    def _only_name(self, target: str) -> str:
        if len(names := self._names(target)) > 1:
            raise InputError(f"{target} is a group; name one of its studies: {', '.join(names)}")
        return names[0]

    def reports(self, target: str) -> list[str]:
        return [layout.REPORT.format(study=study.name) for study in self.studies(target)]

    def study(self, name: str, is_target: bool = True) -> Study:
        """Plan a study when it is first needed, so that an error in it stops no other study.

        Only for a target are the lists of its suites fetched, and the files of its patterns read.
        """
        if name not in self._studies:
            study = plan_study(
                self._data(name, is_target), self.published, self._capacity, self._job_sizes,
                self._without_files,
            )  # fmt: skip
            self._studies[name] = study
            for data in study.datasets:
                for key in (data.table, data.folder, f"{data.table}/{data.rows.table_file.name}"):
                    self._datasets.setdefault(key, data)
                if not data.catalogue_name:
                    self._own_downloads |= {file.path: file for file in data.rows.remote}
            self._bundle(study)
            for run in study.runs:
                self._runs.setdefault(run.folder, run)
                study.job_size(run)
            self._fit_seconds |= study.fit_seconds
            for batch in study.batches:
                self._batches.setdefault(batch.folder, batch)
        return self._studies[name]

    def _bundle(self, study: Study) -> None:
        if not self._without_files:
            self._peers |= peer_groups(study)
        if not (self._without_files or self._is_node):
            self.markers |= (markers := bundled(study, taken=self._runs))
            for file, marker in markers.items():
                # Delete a bundle's marker if its fits are missing: a killed run left it.
                if Path(marker).exists() and not Path(file).exists():
                    Path(marker).unlink(missing_ok=True)

    def remember_files(self) -> None:
        for data in self.planned_datasets:
            if data.entry:
                remember(data.entry, data.description)

    def _require(self, *folders: str) -> str:
        """Plan studies until one uses this folder. On a cluster's node, none is planned yet."""
        key, problems = "/".join(folders), ""
        names = iter(dict.fromkeys([*self.targets["all"], *self.settings]))
        kinds = (self._runs, self._peers, self._datasets, self._batches)
        while not any(key in known for known in kinds):
            if (name := next(names, None)) is None:
                raise InputError(
                    f"no study needs {key}; if the config, the data or the code changed during "
                    f"this run, run again{problems}"
                )
            try:
                self.study(name, is_target=False)
            except InputError as error:
                problems += f"\n{error}"
        return key

    def dataset(self, wildcards: Any) -> Dataset:
        """Return a data set whose table or split the job makes."""
        is_table = hasattr(wildcards, "reading")
        part = Path(layout.TABLE.format_map(wildcards)).name if is_table else wildcards.split
        key = self._require(wildcards.table, part)
        return self._datasets[key]

    def run(self, wildcards: Any) -> Run | Bundle:
        return self._run_or_bundle(f"{wildcards.table}/{wildcards.split}/{wildcards.run}")

    def _run_or_bundle(self, folder: str) -> Run | Bundle:
        if not Path(folder).name.startswith(layout.BUNDLE):
            return self._runs[self._require(folder)]
        key, _, chosen = folder.rpartition("-")
        return Bundle(key, self._peers[self._require(key)], int(chosen, 16))

    def batch(self, wildcards: Any) -> Batch:
        key = self._require(wildcards.table, wildcards.split, wildcards.scorer, wildcards.batch)
        return self._batches[key]

    def unfinished_logs(self, log: Path) -> list[Path]:
        """Return a job's own log or, for a bundle, the logs of its runs that are not stored."""
        if not log.parent.name.startswith(layout.BUNDLE):
            return [log]
        runs = self._run_or_bundle(str(log.parent.relative_to(layout.LOGS))).runs
        files = (f"{layout.CACHE}/{run.folder}/{log.stem}" for run in runs)
        return [Path(layout.log_of(file)) for file in files if not Path(file).exists()]

    def job_title(self, log: Path) -> str:
        """Describe the job that wrote this log, in the config's names."""
        key = "/".join(log.parts[len(Path(layout.LOGS).parts) : -1])
        if log.parent.name.startswith(layout.BUNDLE):
            return self._run_or_bundle(key).title
        if key in self._runs or key in self._batches:
            return (self._runs.get(key) or self._batches[key]).title
        for folder, data in self._datasets.items():
            if folder == key or str(log) in map(layout.log_of, data.downloads):
                return data.name
        return key

    def inputs(self, output: str, wildcards: Any) -> tuple[list[str], bool]:
        """Return the inputs of the job that writes the pattern `output`, and whether it is done.

        A score job's fits are not included. `scored_fits` returns them, because a newer fit must
        always rerun the job.
        """
        if output == layout.DOWNLOAD:
            file = Path(output.format_map(wildcards))
            is_described = wildcards.file.startswith("openml/") and file.name == openml.DATA
            files = [str(file.with_name(openml.DESCRIPTION))] if is_described else []
        elif output == layout.TABLE:
            # A user's files are not declared: Snakemake would take braces in a path for wildcards.
            files = self.dataset(wildcards).downloads
        else:
            files = [str(self._dataset_of_job(output, wildcards).rows.table_file)]
            if output != layout.PARTS:
                files.append(layout.PARTS.format_map(wildcards))
            if output in (layout.FOLDS, layout.STRATA) and (leader := self.run(wildcards).leader):
                files += self._fit_files(leader, wildcards, span_of(wildcards.numbers))
        # When a deleted file is made again, Snakemake reruns every job that reads it, even as an
        # ancient input. A finished job stays finished if it does not ask for the file.
        finished = Path(output.format_map(wildcards)).exists()
        return list(filter(os.path.exists, files)) if finished else files, finished

    def _dataset_of_job(self, output: str, wildcards: Any) -> Dataset:
        if output == layout.SCORED:
            return self.batch(wildcards).dataset
        if output in (layout.FOLDS, layout.STRATA):
            return self.run(wildcards).dataset
        return self.dataset(wildcards)

    def data_files(self, output: str, wildcards: Any) -> list[str]:
        """Return the table and the split that a job reads, even if it does not declare them."""
        data = self._dataset_of_job(output, wildcards)
        return [str(data.rows.table_file), data.parts_file(int(wildcards.repeat))]

    def scored_fits(self, wildcards: Any) -> list[str]:
        batch = self.batch(wildcards)
        numbers = range(batch.dataset.split.get("strata", 0)) or span_of(wildcards.numbers)
        files = (file for run in batch.runs for file in self._fit_files(run, wildcards, numbers))
        return list(dict.fromkeys(files))

    def _fit_files(self, run: Run, wildcards: Any, numbers: range) -> list[str]:
        files = run.files(self._job_sizes[run.folder], int(wildcards.repeat), numbers)
        return [self.markers.get(file, file) for file in files]

    def threads(self, work: Run | Bundle | Batch) -> int:
        """Return a job's number of threads.

        `n_jobs: -1` gets all the cores of a local run, but one on a cluster, where the number of a
        node's cores is unknown.
        """
        if work.threads < math.inf:
            return int(work.threads)
        return 1 if self._is_node or self._capacity.ends_late_jobs else self._capacity.slots

    def libraries(self, work: Run | Bundle | Batch) -> str:
        """Return the libraries that a job may import before it forks, as JSON."""
        if (code := users_code_in(work)) not in self._libraries:
            try:
                found = libraries_of(work) if code else {}
            except (InputError, OSError):  # a file has changed since, which the job will report
                found = {"code": code}
            self._libraries[code] = json.dumps(found)
        return self._libraries[code]

    def fit_priority(self, wildcards: Any) -> float:
        """Return a priority from 0 to 1. Long jobs go first, and short ones fill in at the end."""
        runs, count = self.run(wildcards).runs, len(span_of(wildcards.numbers))
        seconds = count * sum(self._fit_seconds[run.folder] for run in runs)
        # A user's method may be the longest of all, and its errors should show early.
        return (runs[0].has_users_code + 1 - 1 / (1 + seconds)) / 2

    def is_own_data(self, wildcards: Any) -> bool:
        """Whether a job downloads, reads or splits data that is not the catalogue's."""
        if hasattr(wildcards, "file"):
            return wildcards.file in self._own_downloads
        return not self.dataset(wildcards).catalogue_name

    def download_spec(self, wildcards: Any) -> str:
        files = self._catalogue.remote_files() | self._own_downloads
        if wildcards.file not in files:
            raise unknown_name("file to download", wildcards.file, files)
        return json.dumps(files[wildcards.file]._asdict())

    def study_plan(self, wildcards: Any) -> str:
        study = self.study(wildcards.study)
        self.collected.append(study)
        # Snakemake skips its start hook if there is nothing to do, so record the files here too.
        for data in study.datasets:
            if data.entry and data.rows.table_file.exists():
                remember(data.entry, data.description)
        return plan_marker(study)

    def report_marker(self, wildcards: Any) -> str:
        return report_marker(self.study(wildcards.study))

    def study_files(self, wildcards: Any) -> list[str]:
        """The tables, splits, fits and scores that a study collects."""
        study = self.study(wildcards.study)
        files = [str(data.rows.table_file) for data in study.datasets]
        files += [data.parts_file(n) for data in study.datasets for n in range(data.repeats)]
        files += [self.markers.get(file, file) for file in study.fit_files]
        return list(dict.fromkeys(files + study.score_files))

    def needs(self, output: str, wildcards: Any) -> Needs:
        """The memory and time of the job that writes the pattern `output`."""
        data = self._dataset_of_job(output, wildcards)
        if output == layout.TABLE:
            return reading_needs(data.shape, [Path(path) for path in data.paths])
        shape, count = (
            data.shape or load_shape(data.rows.table_file),
            len(span_of(wildcards.numbers)),
        )
        if output == layout.SCORED:
            return score_needs(self.batch(wildcards), shape, count)
        return fit_needs(self.run(wildcards), shape, count, self.time_limit)
