"""The pool that stands in for CuPy's under `run --suite`."""

import random
import sys
import unittest

from harness import BUILD

sys.path.append(str(BUILD / "lib/warpgauge/python"))
from warpgauge_pool import Pool


class PoolTest(unittest.TestCase):
    def setUp(self):
        self.blocks, self.end, self.stream = {}, 0, 0
        self.pool = Pool(self.allocate, self.blocks.pop, lambda: self.stream)

    def allocate(self, size):
        """Without gaps, so that a merge across blocks would go unpunished."""
        self.blocks[self.end] = size
        self.end += size
        return self.end - size

    def test_the_smallest_piece_that_fits_and_then_the_lowest(self):
        first = [self.pool.take(size, 0) for size in (4096, 1024, 1000)]
        self.assertEqual(first, [0, 4096, 5120])
        for address in reversed(first):
            self.pool.give_back(address, 0)
        self.stream = 1
        self.assertEqual(self.pool.take(1, 0), 6144)
        self.stream = 0
        again = [self.pool.take(size, 0) for size in (1024, 1, 1024, 512, 3072, 1)]
        self.assertEqual(again, [4096, 5120, 0, 5632, 1024, 6656])

    def test_pieces_never_overlap_and_all_come_back(self):
        generator, held = random.Random(1), {}
        for _ in range(3000):
            if held and generator.random() < 0.5:
                address = generator.choice(list(held))
                self.pool.give_back(address, 0)
                del held[address]
                continue
            self.stream, size = generator.randrange(2), generator.randrange(1, 9000)
            start = self.pool.take(size, 0)
            self.assertFalse(any(start < at + n and at < start + size for at, n in held.items()))
            self.assertTrue(any(at <= start <= at + n - size for at, n in self.blocks.items()))
            held[start] = size
            if generator.random() < 0.02:
                self.pool.release_unused()
        for address in held:
            self.pool.give_back(address, 0)
        self.pool.release_unused()
        self.assertEqual(self.blocks, {})
