"""How do I sum four parts of 617 elements each? And parts with millions?"""

import numpy as np

import pygpured as pg

rng = np.random.default_rng(0)

few = rng.random(4 * 617, dtype=np.float32)
equal_parts = pg.to_gpu(few).reshape(4, 617).sum(axis=1).get()

# Parts may differ in length. Part k runs from offsets[k] up to offsets[k + 1].
many = rng.random(10_000_000, dtype=np.float32)
offsets = [0, 1_000_000, 1_000_617, 6_000_000, 10_000_000]
ragged_parts = pg.to_gpu(many).segmented_sum(offsets).get()

print("Four parts of 617:", equal_parts)
print("Four ragged parts:", ragged_parts)
