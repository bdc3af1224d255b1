"""The arguments of the everyday calls, and their loop."""

import itertools
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.array_libraries import import_array_library
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Operation
from launchbench_worker.catalogue import Call
from launchbench_worker.loops import timed


@dataclass(frozen=True)
class CallArrays:
    """A kind of array."""

    make: Callable[[], Any]
    """Returns one of `inputs.CALL_ELEMENTS` floats."""
    address: Callable[[Any], int]
    argument: str
    """What the row calls it."""
    passed: str = "{}"
    """How a statement passes the array whose name stands for {}."""


class CallArguments:
    """An everyday case: its kernels, and the names and values of its arguments."""

    def __init__(self, call: Call, baseline: Baseline) -> None:
        self.symbols = call.symbols
        """The names in `Baseline.cubin` of the kernels that take turns."""
        self.floats = ["a", *(f"f{k}" for k in range(1, call.floats))]
        self.arrays = [*(["x"] if call.arrays == 2 else (f"x{k}" for k in range(call.arrays - 1))), "y"]
        self.ints = ["n", *(f"i{k}" for k in range(1, call.ints))]
        """With `floats` and `arrays`, the names that a statement knows the arguments by."""
        self.modules = call.modules
        """How many times the kernels are to be loaded."""
        self.layout = struct.Struct("f" * call.floats + "N" * call.arrays + "i" * call.ints)
        """Packs the arguments as the driver takes them."""
        self._call = call
        self._baseline = baseline

    def listed(self, floats: str = "{}", arrays: str = "{}", ints: str = "{}") -> str:
        """Return the argument list, with each name put into the pattern for its kind."""
        kinds = ((floats, self.floats), (arrays, self.arrays), (ints, self.ints))
        return ", ".join(pattern.format(name) for pattern, names in kinds for name in names)

    def tensors(self) -> CallArrays:
        """Raises Unsupported where torch cannot be used."""
        torch = import_array_library("torch", self._baseline)
        return CallArrays(
            lambda: torch.zeros(inputs.CALL_ELEMENTS, device="cuda"), torch.Tensor.data_ptr, "tensor"
        )

    def addresses(self) -> CallArrays:
        """For a path that takes only addresses: tensors, but plain addresses on the null driver."""
        if self._baseline.is_null:
            return CallArrays(partial(self._baseline.allocate, 4 * inputs.CALL_ELEMENTS), int, "address")
        return replace(self.tensors(), argument="address of a tensor", passed="{}.data_ptr()")

    def sum_at(self, index: str, variant: int) -> str:
        """Return what the kernel adds to `y`, as an expression. `index` is a pattern that reads an array."""
        arrays = " + ".join(index.format(name) for name in self.arrays[:-1])
        return " + ".join(
            [f"a * ({arrays})", *self.floats[1:], *self.ints[1:], *([str(variant)] if variant else [])]
        )

    def operation(
        self,
        statement: str,
        kernels: Sequence[Any],
        arrays: CallArrays,
        result: str = "None",
        /,
        **names: object,
    ) -> Operation:
        """Return the operation that runs `statement` with `kernels`, and two sets of arguments, in turn.

        The statement may use `kernel`, `blocks`, `threads`, the arguments and `names`. The loop returns
        `result`.
        """
        memory = [[arrays.make() for _ in self.arrays] for _ in inputs.CALL_SETS]
        sets = [
            (*(a + k for k in range(len(self.floats))), *own, *(n + k for k in range(len(self.ints))))
            for own, (a, n) in zip(memory, inputs.CALL_SETS, strict=True)
        ]
        entries = [(kernels[turn % len(kernels)], *sets[turn % 2]) for turn in range(max(2, len(kernels)))]
        setting = f"kernel, {self.listed()} = values\n"
        if self._call.grids == 1:
            names["blocks"] = inputs.CALL_BLOCKS
        else:
            names["grids"] = itertools.cycle(range(inputs.CALL_BLOCKS, inputs.CALL_BLOCKS + self._call.grids))
            setting += "blocks = next(grids)\n"
        return Operation(
            timed(setting + statement, result, threads=inputs.CALL_THREADS, **names),
            entries,
            [arrays.address(array) for own in memory for array in own],
            argument=arrays.argument,
            statement=statement,
        )
