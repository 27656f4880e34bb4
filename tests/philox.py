"""The streams of docs/random.md, in plain Python."""

import numpy as np

WORD, LONG = 2**32, 2**64


def philox(counter, key):
    """Four words from a counter of 128 bits and a key of 64."""
    c = [counter >> 32 * k & WORD - 1 for k in range(4)]
    k = [key % WORD, key // WORD]
    for _ in range(10):
        first, second = divmod(0xD2511F53 * c[0], WORD), divmod(0xCD9E8D57 * c[2], WORD)
        c = [second[0] ^ c[1] ^ k[0], second[1], first[0] ^ c[3] ^ k[1], first[1]]
        k = [(k[0] + 0x9E3779B9) % WORD, (k[1] + 0xBB67AE85) % WORD]
    return c


class Call:
    """The draws of a seed's call with this number."""

    def __init__(self, seed, number=0):
        key, self.salt = map(int, np.random.SeedSequence(seed).generate_state(2, np.uint64))
        self.key = (key + number) % LONG

    def bits(self, low, high, position, width):
        words = philox(low + (self.salt + high) % LONG * LONG, self.key)
        if width == 32:
            return words[position % 4]
        return words[position % 2 * 2] + words[position % 2 * 2 + 1] * WORD

    def of_array(self, index, width, extra=False):
        return self.bits(index * width // 128, extra, index, width)


class ElementStream:
    """Stands in for a generator, in a function that Python runs for one element."""

    def __init__(self, call, element):
        self.call, self.element, self.draws = call, element, 0

    def _next(self, width):
        draw, self.draws = self.draws, self.draws + 1
        return self.call.bits(self.element, draw * width // 128 * 4 + (width == 64), draw, width)

    def random(self, dtype=np.float64):
        if dtype is np.float32:
            return np.float32((self._next(32) >> 8) / 2**24)
        return np.float64((self._next(64) >> 11) / 2**53)

    def integers(self, low, high):
        count, fraction = int(high) - int(low), self._next(64) * LONG
        if count > WORD:
            fraction += self.call.bits(self.element, (self.draws - 1) * 4 + 2, 0, 64)
        return np.int64(int(low) + fraction * count // LONG**2)
