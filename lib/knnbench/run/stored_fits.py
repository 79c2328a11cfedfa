"""The stored fits of one run, fold by fold."""

from pathlib import Path

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import fingerprint
from knnbench.data.splits import tested_parts
from knnbench.store import layout
from knnbench.store.fits import fit_spans, load_fits, parts_checksum
from knnbench.tasks.common.fold import Partition, Record
from knnbench.tasks.common.task import Task


def parts_file(run: str, repeat: int) -> Path:
    table, split = run.split("/")[:2]
    return Path(layout.PARTS.format(table=table, split=split, repeat=repeat))


class StoredFits:
    """Of one repeat. `run` is its folder below the cache."""

    def __init__(self, task: Task, run: str, data: Partition) -> None:
        self._task, self._run, self._data = task, run, data
        self._parts = parts_checksum(data.parts)
        spans = fit_spans(run, data.split, data.repeat + 1)
        self._files = {n: s.file for s in spans if s.repeat == data.repeat for n in s.numbers}
        self._records: dict[int, Record] = {}
        self.versions: list[dict[str, str]] = []

    def of_fold(self, fold: int) -> Record:
        split = self._data.split
        if "strata" not in split:
            fit = self._record("fold", fold)
            del self._records[fold]  # they can be large, and each is asked for once
            return fit
        assert self._task.unite
        trained_on = (n for n in range(split["strata"]) if n not in tested_parts(split, fold))
        return self._task.unite([self._record("stratum", number) for number in trained_on])

    def key(self, fold: int, fit: Record) -> str:
        """Stands for what the fit produced, and for the rows that it is tested on."""
        return fingerprint(self._parts, self._data.repeat, fold, *map(fit.get, self._task.product))

    def _record(self, unit: str, number: int) -> Record:
        if number not in self._records:
            path = Path(self._files[number])
            if not path.exists():
                raise InputError(
                    f"the fit of a {unit} was deleted ({path}); run again to remake it"
                )
            stored = load_fits(path)
            if stored.get("parts_checksum", self._parts) != self._parts:
                raise InputError(
                    f"{parts_file(self._run, self._data.repeat)} was made again and differs from "
                    f"the split that {path} is of; delete {path.parent} and run again"
                )
            self.versions.append(stored["versions"])
            held = {each[unit]: each for each in stored["records"]}
            self._records |= {n: held[n] for n in held if self._files.get(n) == str(path)}
        return self._records[number]
