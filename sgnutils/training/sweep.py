"""Training many runs at once, on local processes or a Dask cluster, each cached by its settings."""

import contextlib
import hashlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

import cloudpickle
import loky
import psutil
from tqdm import tqdm

from sgnutils import _provenance, _wing, parts
from sgnutils.checked import _number
from sgnutils.files import PathLike, _path, write_atomically
from sgnutils.rl import run_folder
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.training._scoring import TEST_ROWS
from sgnutils.training.run import train
from sgnutils.training.settings import Settings

_FILES = (
    "best.pt",
    "run.json",
    "curve.csv",
    "last.pt",
    TEST_ROWS,
)  # in the order that a run saves them
_CONNECT_SECONDS = 15
# A cluster's worker may run jobs in threads, which would share torch's random numbers.
_ONE_AT_A_TIME = threading.Lock()


Jobs = dict[Path, tuple[str, bytes]]  # by folder: a name, and what a worker needs
Ended = Iterator[tuple[Path, Future]]


def cache_folder(settings: Settings, cache: PathLike) -> Path:
    """The folder of a run with these settings. If other code has filled it, a sibling."""
    # Defaults are left out of the digest, so that a setting added later moves no folder.
    related = _wing.of_settings(settings)
    changed = run_folder.differences(settings, type(settings)() if related else Settings())
    digest = json.dumps(changed | ({"task": related.name} if related else {}), sort_keys=True)
    folder = _path(cache) / hashlib.sha256(digest.encode()).hexdigest()[:16]
    if stored := _stored_code(folder):
        code = _provenance.code_digest(settings)
        return folder if stored == code else folder.with_name(f"{folder.name}-{code}")
    return folder


def _stored_code(folder: Path) -> str | None:
    saved = (folder / name for name in ("last.pt", "best.pt") if (folder / name).exists())
    return next((read_checkpoint(path).get("code") for path in saved), None)


def sweep(
    jobs: Sequence[tuple[str, Settings]],
    cache: PathLike,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> list[Path]:
    """Train each named job that the cache lacks, and return every job's folder.

    A job that fails does not stop the others.
    """
    if workers is not None:
        workers = _number("workers", workers, int, 1, 10**6)
        if scheduler:
            raise ValueError("workers has no effect with a scheduler, which has its own")
    folders = [cache_folder(settings, cache) for _, settings in jobs]
    missing: Jobs = {}
    for folder, (name, settings) in zip(folders, jobs, strict=True):
        if not run_folder.finished(folder):
            missing[folder.resolve()] = name, _packed(settings)
        elif not _stored_code(folder):  # the first release kept no note of its code
            _provenance.say_other_code(folder)
    if not missing:
        return folders
    failures, count = [], workers or loky.cpu_count(only_physical_cores=True)
    ended = _on_a_cluster(missing, scheduler) if scheduler else _on_processes(missing, count)
    with contextlib.closing(ended):  # type: ignore[type-var]
        for folder, future in tqdm(ended, "runs", len(missing), disable=not progress):
            try:
                _store(future.result(), folder)
            except Exception as error:  # whatever a user's own code raised, or a lost worker
                failures.append((missing[folder][0], error))
    if failures:
        lines = [f"\n  {name}: {type(error).__name__}: {error}" for name, error in failures]
        raise ChildProcessError(
            f"{len(failures)} of {len(set(folders))} runs failed. The others are kept in {cache}, "
            f"and the same call tries these again:{''.join(lines)}"
        ) from failures[0][1]
    return folders


def _packed(settings: Settings) -> bytes:
    """The settings, their own parts and the library's constants. A cell's code travels by value."""
    named = {
        label: parts.OWN_PARTS[label]
        for label in parts._labels(settings)
        if label in parts.OWN_PARTS
    }
    return cloudpickle.dumps((type(settings), settings.to_dict(), named, _provenance.editable()))


def _train(packed: bytes, folder: Path | None) -> dict[str, bytes]:
    """Train into the caller's folder; or, with none, into a scratch one whose files go back."""
    kind, settings, named, constants = cloudpickle.loads(packed)
    parts.OWN_PARTS.update(named)
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="sgn-run-") as scratch:
        replaced = _provenance.adopt(constants)
        try:
            train(kind(**settings), folder or scratch, progress=False)
        finally:
            _provenance.adopt(replaced)
        return {file.name: file.read_bytes() for file in Path(scratch).iterdir()}


def _store(files: dict[str, bytes], folder: Path) -> None:
    if files:
        with run_folder.locked(folder):
            for name in (name for name in _FILES if name in files):
                write_atomically(folder / name, files[name])


def _end_with(parent: int) -> None:
    """A worker must not train on, holding its folder's lock, once its parent has been killed."""

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_processes(jobs: Jobs, count: int) -> Ended:
    """Each worker has a pool of its own, since one dead worker breaks the whole of its pool."""
    # Unlike the standard pool, loky needs no main guard, and can stop its workers on an interrupt.
    options = {
        "initializer": _end_with,
        "initargs": (os.getpid(),),
        "env": {"OMP_NUM_THREADS": "1"},
    }
    waiting, idle = list(jobs), list[Any]()
    running: dict[Future, tuple[Path, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < count:
                folder = waiting.pop(0)
                pool = idle.pop() if idle else loky.ProcessPoolExecutor(1, **options)
                running[pool.submit(_train, jobs[folder][1], folder)] = folder, pool
            folder, pool = running.pop(future := next(as_completed(running)))
            if not isinstance(future.exception(), loky.BrokenProcessPool):
                idle.append(pool)
            yield folder, future
    finally:
        for _, pool in running.values():
            pool.shutdown(kill_workers=True)
        for pool in idle:
            pool.shutdown()  # a killed worker would leak its semaphores, with a warning


def _on_a_cluster(jobs: Jobs, scheduler: str) -> Ended:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install -e ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"The scheduler at {scheduler} has no workers yet. Waiting for one.", flush=True)
        executor = client.get_executor(pure=False)
        futures = {executor.submit(_train, job[1], None): folder for folder, job in jobs.items()}
        for future in as_completed(futures):
            if future.cancelled() or client.status != "running" and future.exception():
                raise ConnectionError(
                    f"the Dask scheduler at {scheduler} was lost. Finished runs are kept, "
                    "and the same call trains the rest."
                )
            yield futures[future], future
