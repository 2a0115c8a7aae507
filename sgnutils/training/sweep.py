"""Training many runs at once, on local processes or a Dask cluster, each cached by its settings."""

import contextlib
import hashlib
import json
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path

import cloudpickle
import loky
from tqdm import tqdm

from sgnutils import parts
from sgnutils.files import PathLike, write_atomically
from sgnutils.training import run_folder
from sgnutils.training.run import train
from sgnutils.training.settings import Settings

_FILES = ("best.pt", "run.json", "curve.csv", "last.pt")  # in the order that a run saves them
_CONNECT_SECONDS = 15
# A cluster's worker may run jobs in threads, which would share torch's random numbers.
_ONE_AT_A_TIME = threading.Lock()


def cache_folder(settings: Settings, cache: PathLike) -> Path:
    """Defaults are left out of the digest, so that a setting added later moves no folder."""
    digest = json.dumps(run_folder.differences(settings, Settings()), sort_keys=True)
    return Path(cache) / hashlib.sha256(digest.encode()).hexdigest()[:16]


def sweep(
    jobs: Sequence[tuple[str, Settings]],
    cache: PathLike,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> None:
    """Train each named job that the cache lacks. One that fails does not stop the others."""
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    folders = {cache_folder(settings, cache).resolve(): (name, settings) for name, settings in jobs}
    missing = {folder: job for folder, job in folders.items() if not run_folder.finished(folder)}
    if not missing:
        return
    failures = []
    count = min(workers or loky.cpu_count(only_physical_cores=True), len(missing))
    with _cluster(scheduler) if scheduler else _processes(count) as executor:
        futures = {
            executor.submit(_train, _packed(settings), None if scheduler else folder): folder
            for folder, (_, settings) in missing.items()
        }
        for future in tqdm(as_completed(futures), "runs", len(futures), disable=not progress):
            folder = futures[future]
            try:
                _store(future.result(), folder)
            except Exception as error:  # whatever a user's own code raised, or a lost worker
                failures.append((missing[folder][0], error))
    if failures:
        lines = [f"\n  {name}: {type(error).__name__}: {error}" for name, error in failures]
        raise ChildProcessError(
            f"{len(failures)} of {len(folders)} runs failed. The others are kept in {cache}, "
            f"and the same call tries these again:{''.join(lines)}"
        ) from failures[0][1]


def _packed(settings: Settings) -> bytes:
    """The settings and the own parts that they name. Code from a notebook travels by value."""
    named = {getattr(settings, name): part for name, part in parts.named_in(settings).items()}
    return cloudpickle.dumps((settings, named))


def _train(packed: bytes, folder: Path | None) -> dict[str, bytes]:
    """Train into the caller's folder; or, with none, into a scratch one whose files go back."""
    settings, named = cloudpickle.loads(packed)
    parts.OWN_PARTS.update(named)
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="sgn-run-") as scratch:
        train(settings, folder or scratch, progress=False)
        return {} if folder else {name: Path(scratch, name).read_bytes() for name in _FILES}


def _store(files: dict[str, bytes], folder: Path) -> None:
    if files:
        with run_folder.locked(folder):
            for name in _FILES:
                write_atomically(folder / name, files[name])


@contextlib.contextmanager
def _processes(count: int) -> Iterator[Executor]:
    # Unlike the standard pool, loky needs no main guard, and can stop its workers on an interrupt.
    executor = loky.ProcessPoolExecutor(count, env={"OMP_NUM_THREADS": "1"})
    try:
        yield executor
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    executor.shutdown()  # a killed worker would leak its semaphores, with a warning


@contextlib.contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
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
        yield client.get_executor(pure=False)
