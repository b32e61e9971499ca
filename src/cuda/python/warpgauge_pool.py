"""A memory pool for CuPy that gives the same addresses in every run.

It follows CuPy's policy: for each stream, the smallest free piece that fits, split and merged. But
of two that fit equally CuPy takes the one whose Python object lies lower in the host's memory.
"""

from __future__ import annotations

import bisect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

GRANULE = 512


@dataclass
class Piece:
    address: int
    size: int
    block: int  # the address of the allocation that it is part of
    stream: object


class Pool:
    def __init__(
        self,
        allocate: Callable[[int], int],
        release: Callable[[int], None],
        current_stream: Callable[[], object],
    ) -> None:
        self.allocate, self.release, self.current_stream = allocate, release, current_stream
        self.lock = threading.RLock()
        self.blocks: dict[int, int] = {}
        self.taken: dict[int, Piece] = {}
        # Free pieces.
        self.by_size: dict[object, list[tuple[int, int]]] = {}
        self.by_start: dict[int, Piece] = {}
        self.by_end: dict[int, Piece] = {}

    def insert(self, piece: Piece) -> None:
        bisect.insort(self.by_size[piece.stream], (piece.size, piece.address))
        self.by_start[piece.address] = self.by_end[piece.address + piece.size] = piece

    def remove(self, piece: Piece) -> Piece:
        sizes = self.by_size[piece.stream]
        del sizes[bisect.bisect_left(sizes, (piece.size, piece.address))]
        del self.by_start[piece.address], self.by_end[piece.address + piece.size]
        return piece

    def take(self, size: int, device: int) -> int:
        size += -size % GRANULE
        stream = (device, self.current_stream())
        with self.lock:
            sizes = self.by_size.setdefault(stream, [])
            place = bisect.bisect_left(sizes, (size, 0))
            if place < len(sizes):
                piece = self.remove(self.by_start[sizes[place][1]])
            else:
                address = self.add_block(size)
                piece = Piece(address, size, address, stream)
            if piece.size > size:
                self.insert(Piece(piece.address + size, piece.size - size, piece.block, stream))
                piece.size = size
            self.taken[piece.address] = piece
            return piece.address

    def add_block(self, size: int) -> int:
        try:
            address = self.allocate(size)
        except RuntimeError:
            self.release_unused()
            address = self.allocate(size)
        self.blocks[address] = size
        return address

    def give_back(self, address: int, _device: int) -> None:
        with self.lock:
            piece = self.taken.pop(address)
            for other in self.by_end.get(address), self.by_start.get(address + piece.size):
                if other and other.block == piece.block:
                    piece.size += self.remove(other).size
                    piece.address = min(piece.address, other.address)
            self.insert(piece)

    def release_unused(self) -> None:
        with self.lock:
            for address, size in list(self.blocks.items()):
                piece = self.by_start.get(address)
                if piece and piece.size == size:
                    self.remove(piece)
                    del self.blocks[address]
                    self.release(address)


installed: list[Pool] = []


def install(cupy: Any) -> None:
    cuda = cupy.cuda
    pool = Pool(cuda.runtime.malloc, cuda.runtime.free, lambda: cuda.get_current_stream().ptr)
    cuda.set_allocator(cuda.PythonFunctionAllocator(pool.take, pool.give_back).malloc)
    installed.append(pool)
