"""How do I multiply each of 800 numbers by each of 6500, with no block size to choose?"""

import numpy as np

import pygpured as pg

rng = np.random.default_rng(0)
a, b = rng.random(800, dtype=np.float32), rng.random(6500, dtype=np.float32)

product = (pg.to_gpu(a)[:, None] * pg.to_gpu(b)).get()

print("The outer product has shape", product.shape, "and ends with", product[-1, -1])
