"""What the workflow's rules ask of the config. Most functions take a job's wildcards."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError, unknown_name
from knnbench.data import openml
from knnbench.data.catalogue import Catalogue, RemoteFile
from knnbench.data.table import load_shape
from knnbench.engine.staleness import plan_mark
from knnbench.plan.config import check_config, target_studies
from knnbench.plan.resources import Needs, job_needs, reading_needs
from knnbench.plan.study import Run, Study, plan_study
from knnbench.store import layout


class Project:
    def __init__(self, config: dict[str, Any], home: Path) -> None:
        """`home` is the folder of the Snakefile."""
        check_config(config, home / "config" / "config.schema.yaml")
        self._settings = config["studies"]
        self.catalogue_path = home / "resources" / "datasets.yaml"
        self.published = home / "resources" / "published"
        self.mirror = os.environ.get("KNNBENCH_MIRROR") or config["mirror"] or ""
        self.targets = target_studies(config)
        self.time_limit = config["time_limit"]
        self.collected: list[Study] = []  # the studies that this run is to report on
        self._job_sizes: dict[str, int] = {}
        self._studies: dict[str, Study] = {}
        self._known: dict[tuple[str, ...], Run] = {}
        self._own_downloads: dict[str, RemoteFile] = {}

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue.load(self.catalogue_path)

    def studies(self, target: str) -> list[Study]:
        if target not in self.targets:
            raise unknown_name("study", target, self.targets)
        return [self.study(name) for name in self.targets[target]]

    def reports(self, target: str) -> list[str]:
        return [layout.REPORT.format(study=study.name) for study in self.studies(target)]

    def study(self, name: str) -> Study:
        """Planned when first asked for, so that a fault in one study stops no other target."""
        if name not in self._studies:
            self._studies[name] = plan_study(
                name, self._settings[name], self._catalogue, self.published, self._job_sizes
            )
            for run in self._studies[name].runs:
                folders = tuple(run.wildcards.values())
                for depth in (1, 2, 3):
                    self._known.setdefault(folders[:depth], run)
            for dataset in self._studies[name].datasets:
                if not dataset.catalogue_name:
                    self._own_downloads |= {file.path: file for file in dataset.remote}
        return self._studies[name]

    def _find(self, *folders: str) -> Run:
        """A run that uses these folders. On a cluster node, no study has been asked for yet."""
        if folders not in self._known:
            problems = []
            for name in dict.fromkeys([*self.targets["all"], *self._settings]):
                try:
                    self.study(name)
                except InputError as error:
                    problems.append(f"\n{error}")
                if folders in self._known:
                    break
            else:
                raise InputError(
                    f"no study needs {'/'.join(folders)}; if the config, the data or the code "
                    f"changed during this run, run again{''.join(problems)}"
                )
        return self._known[folders]

    def subject_of(self, log: Path) -> str:
        """What a job was about, in the config's names."""
        folders = log.parts[len(Path(layout.LOGS).parts) : -1]
        if len(folders) == 3 and folders in self._known:
            return f"{self._known[folders].variant.name} on {self._known[folders].dataset.name}"
        for key, run in self._known.items():
            if key == folders or str(log) in map(layout.log_of, run.dataset.downloads):
                return run.dataset.name
        return "/".join(folders)

    def inputs(self, output: str, wildcards: Any) -> tuple[list[str], bool]:
        """The files that the job which writes the pattern `output` reads, and if it is finished."""
        if output == layout.DOWNLOAD:
            file = Path(output.format_map(wildcards))
            is_described = wildcards.file.startswith("openml/") and file.name == openml.DATA
            files = [str(file.with_name(openml.DESCRIPTION))] if is_described else []
        elif output == layout.TABLE:
            # Users' own files are no inputs: Snakemake would read braces in them as wildcards.
            files = self._find(wildcards.table).dataset.downloads
        else:
            files = [layout.TABLE.format_map(wildcards)]
            if output != layout.PARTS:
                files.append(layout.PARTS.format_map(wildcards))
            if output == layout.FOLDS:
                files += self.run(wildcards).strata_files(int(wildcards.repeat))
        # When a deleted file is made again, Snakemake reruns every job that reads it, even as an
        # ancient input. A finished job stays finished if it does not ask for the file.
        finished = Path(output.format_map(wildcards)).exists()
        return list(filter(os.path.exists, files)) if finished else files, finished

    def is_own_data(self, wildcards: Any) -> bool:
        """Whether a job downloads, reads or splits data that is not the catalogue's."""
        if hasattr(wildcards, "file"):
            return wildcards.file in self._own_downloads
        return not self._find(wildcards.table).dataset.catalogue_name

    def download_spec(self, wildcards: Any) -> str:
        files = self._catalogue.remote_files() | self._own_downloads
        if wildcards.file not in files:
            raise unknown_name("file to download", wildcards.file, files)
        return json.dumps(files[wildcards.file]._asdict())

    def reading_spec(self, wildcards: Any) -> str:
        return self._find(wildcards.table).dataset.reading_spec

    def split_spec(self, wildcards: Any) -> str:
        return self._find(wildcards.table, wildcards.split).split_spec

    def run(self, wildcards: Any) -> Run:
        return self._find(wildcards.table, wildcards.split, wildcards.run)

    def study_files(self, wildcards: Any) -> list[str]:
        """The mark of a study's plan, then the tables and the fold results that it collects."""
        study = self.study(wildcards.study)
        self.collected.append(study)
        tables = [layout.TABLE.format(table=dataset.table) for dataset in study.datasets]
        folds = [file for *_, files in study.jobs for file in files]
        return [plan_mark(study), *dict.fromkeys(tables + folds)]

    def needs(self, output: str, wildcards: Any) -> Needs:
        """The memory and time of the job that writes the pattern `output`."""
        dataset = self._find(wildcards.table).dataset
        if output == layout.TABLE:
            return reading_needs(dataset.shape, [Path(path) for path in dataset.paths])
        first, last = map(int, wildcards.numbers.split("-"))
        shape = dataset.shape or load_shape(Path(layout.TABLE.format_map(wildcards)))
        spec = json.loads(self.run(wildcards).spec)
        return job_needs(spec, shape, last - first + 1, output == layout.STRATA, self.time_limit)
