"""Random numbers that are the same however they are computed. docs/random.md is their manual."""

from typing import Any

import numpy as np

from pygpured._language.generator import Generator

__all__ = ["Generator", "default_rng"]

Generator.__module__ = __name__  # by which pickles name it


def default_rng(seed: Any = None) -> Generator:
    """A generator from an integer, several, or a `SeedSequence`. With none, it is unpredictable.

    >>> pg.random.default_rng(7).random() == pg.random.default_rng(7).random()
    GPUArray(True)
    """
    if isinstance(seed, Generator):
        return seed
    is_sequence = isinstance(seed, np.random.SeedSequence)
    return Generator(seed if is_sequence else np.random.SeedSequence(seed))
