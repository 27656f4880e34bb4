"""How do I add, subtract and multiply two vectors?"""

import numpy as np

import pygpured as pg

a, b = np.arange(5, dtype=np.float32), np.full(5, 2, dtype=np.float32)
x, y = pg.to_gpu(a), pg.to_gpu(b)

added, subtracted, multiplied = (x + y).get(), (x - y).get(), (x * y).get()
all_three = x.elementwise("(x + y) * (x - y)", y=y).get()  # one kernel

print("a + b =", added, "\na - b =", subtracted, "\na * b =", multiplied)
print("(a + b) * (a - b) =", all_three)
