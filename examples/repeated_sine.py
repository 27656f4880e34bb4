"""How do I apply sine many times, and is it faster than NumPy?"""

import time

import numpy as np

import pygpured as pg

start_values = np.linspace(0, 3, 65_536, dtype=np.float32)
results = {}

for library in (np, pg):
    for _ in range(2):  # the first round also compiles the kernels
        began = time.perf_counter()
        x = library.asarray(start_values)
        for _ in range(1000):
            x = library.sin(x)
        results[library.__name__] = np.asarray(x)  # this waits for the device
        seconds = time.perf_counter() - began
    print(f"{library.__name__} takes {seconds * 1000:.1f} ms")
