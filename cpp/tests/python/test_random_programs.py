"""Random programs within the rules give the values of running their steps one by one."""

import random

import numpy as np
import pytest
from gates import value_of

import culite


class Program:
    """Each slot holds a buffer or a library's array, and `expected` its value."""

    def __init__(self, seed, device, library, gates, mix):
        self.random = random.Random(seed)
        self.device, self.library, self.gates = device, library, gates
        self.kernels = [mix, mix.replayed()]
        self.streams = [device.stream() for _ in range(3)]
        self.buffers = [device.allocate(4), self.streams[0].allocate(4), device.allocate_pinned(4)]
        self.slots = [*self.buffers, library.array(0), library.array(0)]
        # From here on, the second kernel is replayed on every stream.
        for stream in [*self.streams, culite.Stream.borrow(library.stream, device)] * 10:
            self.kernels[1][1, 1, stream](self.buffers[0], self.buffers[0], 0)
        for buffer in self.buffers:
            buffer.fill(0)
        self.expected = [0] * len(self.slots)
        self.named_users = [set() for _ in self.buffers]

    def pick(self, *, buffer=False):
        return self.random.randrange(len(self.buffers if buffer else self.slots))

    def stream_for(self, *slots):
        """Choose a stream or none. A program orders its buffers' work on two named streams itself."""
        stream = self.random.choice([None, None, *self.streams])
        for users in (self.named_users[slot] for slot in slots if slot < len(self.buffers)):
            for other in users - {stream} if stream else ():
                stream.wait(other)
            users.clear()
            users.update([stream] if stream else [])
        return stream

    def may_wait(self):
        self.gates.open_soon(0.002)

    def hold(self):
        self.gates.hold(self.random.choice([0, self.library.stream, *self.streams]))

    def launch(self):
        to, source, step = self.pick(), self.pick(), self.random.randrange(100)
        launcher = self.random.choice(self.kernels)[1, 1, self.stream_for(to, source)]
        arguments = self.slots[to], self.slots[source], step
        launcher(*arguments) if self.random.random() < 0.7 else launcher.bind(*arguments)()
        self.expected[to] = (self.expected[to] * 3 + self.expected[source] + step) % 2**32

    def copy(self):
        own, other = self.pick(buffer=True), self.pick()
        if own == other:
            return
        if (stream := self.stream_for(own, other)) is None:
            self.may_wait()
        if self.random.random() < 0.5:
            self.slots[own].copy_from(self.slots[other], stream)
            self.expected[own] = self.expected[other]
        else:
            self.slots[own].copy_to(self.slots[other], stream)
            self.expected[other] = self.expected[own]

    def copy_batch(self):
        to, source, other = self.random.sample(range(len(self.slots)), 3)
        if stream := self.stream_for(to, source, other):
            stream.copy_batch([(self.slots[slot], self.slots[source]) for slot in (to, other)])
            self.expected[to] = self.expected[other] = self.expected[source]
        else:
            for slot in (to, source, other):
                self.check(slot)

    def write_value(self):
        slot = self.random.choice([0, 2, 3, 4])  # The other is from a pool.
        if stream := self.stream_for(slot):
            self.expected[slot] = value = self.random.randrange(100)
            stream.write_value(self.slots[slot], value)
        else:
            self.check(slot)

    def fill(self):
        slot = self.pick()
        self.expected[slot] = value = self.random.randrange(1, 100)
        if slot >= len(self.buffers):
            return self.library.fill(self.slots[slot], value)
        if (stream := self.stream_for(slot)) is None:
            self.may_wait()
        return self.slots[slot].fill(np.uint32(value), stream)

    def export(self):
        slot, take = self.random.randrange(2), self.random.choice(["take", "take_by_interface"])
        self.may_wait()
        assert (
            self.library.read(getattr(self.library, take)(self.slots[slot].view("int32")))
            == self.expected[slot]
        )

    def drop(self):
        """Let go of memory that queued work may still use, and take the like at once."""
        slot = self.random.choice([1, 3, 4])
        self.expected[slot] = value = self.random.randrange(1, 100)
        self.slots[slot] = None
        if slot >= len(self.buffers):
            self.slots[slot] = self.library.array(value)
            return
        self.buffers[slot] = None
        stream = self.random.choice(self.streams)
        self.slots[slot] = self.buffers[slot] = stream.allocate(4)
        self.slots[slot].fill(np.uint32(value), stream)
        self.named_users[slot] = {stream}

    def check(self, slot=None):
        slot = self.pick() if slot is None else slot
        self.may_wait()
        read = value_of if slot < len(self.buffers) else self.library.read
        assert read(self.slots[slot]) == self.expected[slot]

    def run(self, steps):
        kinds = [self.hold, self.launch, self.copy, self.fill, self.export, self.drop, self.check]
        kinds += [self.copy_batch, self.write_value]
        for step in self.random.choices(kinds, [4, 8, 3, 2, 1, 2, 1, 1, 1], k=steps):
            step()
        for slot in range(len(self.slots)):
            self.check(slot)
        self.device.synchronize()


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program_gives_the_values_of_its_steps_in_turn(device, library, gates, mix, seed):
    if seed % 2 and library.tells_stream:
        with library.side_stream():
            Program(seed, device, library, gates, mix).run(150)
    else:
        Program(seed, device, library, gates, mix).run(150)
