"""How do I get a running sum of every row?"""

import numpy as np

import pygpured as pg

matrix = np.random.default_rng(0).random((512, 100), dtype=np.float32)

running = pg.to_gpu(matrix).cumsum(axis=1).get()

print("The first row starts", matrix[0, :4], "and its running sum", running[0, :4])
