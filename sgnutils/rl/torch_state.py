"""Torch's global settings, which a notebook may have changed, and which it gets back unchanged."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def torch_defaults() -> Iterator[None]:
    """New tensors have 32 bits, as the library's networks expect."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(dtype)


@contextlib.contextmanager
def with_gradients() -> Iterator[None]:
    with torch_defaults(), torch.inference_mode(False), torch.enable_grad():
        yield


@contextlib.contextmanager
def torch_borrowed(threads: int) -> Iterator[None]:
    """Hand torch's thread count and rounding, and all random states, back as they were."""
    before, flushed = torch.get_num_threads(), torch.tensor(1e-40, dtype=torch.float32).item() == 0
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch.set_num_threads(threads)
    # The momentum of an idle unit decays to numbers so tiny that some processors crawl on them.
    torch.set_flush_denormal(True)
    try:
        gpus = range(torch.cuda.device_count())
        with torch.random.fork_rng(devices=gpus, device_type="cuda"), with_gradients():
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(flushed)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
