"""Training many runs at once, on local processes or a Dask cluster, each cached by its settings."""

import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

import cloudpickle
import loky
import psutil
from tqdm import tqdm

from sgnutils import registry
from sgnutils.checked import checked_number
from sgnutils.files import PathLike, write_atomically
from sgnutils.rl import reuse, run_folder
from sgnutils.rl.learner import keep_freed_memory
from sgnutils.rl.run import Interrupted, run_stages
from sgnutils.training.records import keep_test_rows

_CONNECT_SECONDS = 15
# A cluster's worker may run jobs in threads, which would share torch's random numbers.
_ONE_AT_A_TIME = threading.Lock()


Jobs = dict[Path, bytes]  # by folder, what a worker needs
Files = dict[str, bytes]
Ended = Generator[tuple[Path, Future], None, None]


def sweep(
    jobs: Sequence[tuple[str, Any]],
    cache: PathLike,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    resume: bool = False,
) -> list[Path]:
    """Train and test each named job that the cache lacks, and return every job's folder.

    A job that fails does not stop the others.
    """
    if workers is not None:
        workers = checked_number("workers", workers, int, 1, 10**6)
        if scheduler:
            raise ValueError("workers has no effect with a scheduler, which has its own")
    variants = [settings.replace(seed=0) for _, settings in jobs]
    suffixes = {variant: reuse.new_suffix() for variant in variants}
    folders = [
        reuse.cache_folder(registry.task(own.task_name), own, cache, resume, suffixes[variant])
        for (_, own), variant in zip(jobs, variants, strict=True)
    ]
    chosen: dict[Path, tuple[str, Any]] = {}
    for folder, (name, settings) in zip(folders, jobs, strict=True):
        other_name, others = chosen.setdefault(folder.resolve(), (name, settings))
        if reuse.differences(settings, others):
            raise ValueError(
                f"{name!r} and {other_name!r} would both resume {folder}: "
                "give their own parts different names, or leave out resume=True"
            )
    missing = {
        folder: _packed(settings, resume)
        for folder, (_, settings) in chosen.items()
        if not (run_folder.finished(folder) and (folder / reuse.TEST_ROWS).exists())
    }
    if not missing:
        return folders
    failures, count = [], workers or loky.cpu_count(only_physical_cores=True)
    ended = _on_a_cluster(missing, scheduler) if scheduler else _on_processes(missing, count)
    try:
        for folder, future in tqdm(ended, "runs", len(missing), disable=not progress):
            try:
                _store(future.result(), folder)
            except (Exception, SystemExit) as error:  # from a user's own code, or a lost worker
                failures.append((chosen[folder][0], error))
    except KeyboardInterrupt:
        raise Interrupted(
            "Training was interrupted. The same call resumes; with your own code, add resume=True."
        ) from None
    finally:
        ended.close()
    if failures:
        lines = [f"\n  {name}: {type(error).__name__}: {error}" for name, error in failures]
        raise ChildProcessError(
            f"{len(failures)} of {len(set(folders))} runs failed. The others are kept in {cache}, "
            f"and the same call tries these again:{''.join(lines)}"
        ) from failures[0][1]
    return folders


def _packed(settings: Any, resume: bool) -> bytes:
    """A cell's code travels by value."""
    return cloudpickle.dumps((settings, registry.task(settings.task_name).source.digest, resume))


def _train(packed: bytes, folder: Path) -> Files:
    with _ONE_AT_A_TIME:
        settings, source, resume = cloudpickle.loads(packed)
        if (task := registry.task(settings.task_name)).source.digest != source:
            raise ValueError(
                "this worker has another version of the library: restart the kernel if you have "
                "edited it, and give a cluster the same one"
            )
        network = run_stages(task, settings, folder, resume=resume, announce=False)
        agent = task.agent(settings, network)
        agent.folder = folder
        keep_test_rows(agent)
    return {}  # the files are where they belong


def _train_elsewhere(packed: bytes, begun: Files) -> Files:
    """With no shared disk, a run's files travel to a scratch folder and back."""
    with tempfile.TemporaryDirectory(prefix="sgn-run-") as scratch:
        _store(begun, folder := Path(scratch))
        _train(packed, folder)
        return _files_in(folder)


def _files_in(folder: Path) -> Files:
    paths = (folder / name for name in reuse.RUN_FILES)
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def _store(files: Files, folder: Path) -> None:
    if files:
        with run_folder.locked(folder):
            for name, content in files.items():
                write_atomically(folder / name, content)


def _start_worker(parent: int) -> None:
    """It must not train on, holding its folder's lock, once its parent has been killed."""
    keep_freed_memory()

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
        "initializer": _start_worker,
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
                running[pool.submit(_train, jobs[folder], folder)] = folder, pool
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
        futures = {
            executor.submit(_train_elsewhere, job, _files_in(folder)): folder
            for folder, job in jobs.items()
        }
        for future in as_completed(futures):
            if future.cancelled() or client.status != "running" and future.exception():
                raise ConnectionError(
                    f"the Dask scheduler at {scheduler} was lost. Finished runs are kept, "
                    "and the same call trains the rest."
                )
            yield futures[future], future
