"""Ragged data: for each event, the summed momentum of the particles that pass a cut."""

import numpy as np

import pygpured as pg


def momentum_per_event(px, py, eta, offsets, segmented_sum=pg.segmented_sum):
    momentum = np.sqrt(px * px + py * py)
    return segmented_sum(np.where((momentum > 0.5) & (abs(eta) < 0.8), momentum, 0), offsets)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    offsets = np.r_[0, rng.poisson(6, 100_000).cumsum()]
    px, py, eta = pg.to_gpu(rng.normal(size=(3, offsets[-1])))
    print(momentum_per_event(px, py, eta, offsets))
