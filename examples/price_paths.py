"""Monte Carlo price paths, and the worst fall from a peak along each."""

import numpy as np

import pygpured as pg


def drawdowns(noise, running_max=np.maximum.accumulate):
    prices = np.exp((0.03 * (noise - 0.5)).cumsum(1))
    return (1 - prices / running_max(prices, axis=1)).max(1)


if __name__ == "__main__":
    worst = drawdowns(pg.to_gpu(np.random.default_rng(0).random((10_000, 252), np.float32)))
    print(f"mean drawdown {worst.mean():.1%}, worst {worst.max():.1%}")
