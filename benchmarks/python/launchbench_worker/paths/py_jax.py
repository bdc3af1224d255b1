"""The call of a function under `jax.jit`. It returns a new array, and works on a stream of JAX's own."""

import os
from dataclasses import replace
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Operation
from launchbench_worker.differences import Difference, Kind
from launchbench_worker.everyday import CallArguments, CallArrays


class PyJax(Binding):
    name = "py-jax"
    path_summary = "the call of `a * x + y` under `jax.jit`, with its own arrays, kernel and stream"
    order = 130
    chart_colour = ("#736491", "#7332a0")
    chart_marker = "*"
    module = "jax"
    distribution = "jax"
    needs_runtime = True
    own_kernels = True
    call_arrays = None
    lacks = ("everyday.mixed_*", "everyday.step")
    later_imports = ("jax",)

    def __init__(self, baseline: Baseline) -> None:
        # Or each worker would take three quarters of the GPU's memory.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        super().__init__(baseline)
        if jax.default_backend() != "gpu":
            raise Unsupported("this JAX cannot use CUDA")
        self.jax = jax
        self._saxpy = jax.jit(lambda a, x, y: a * x + y)

    def everyday(self, call: CallArguments) -> Operation:
        arrays = CallArrays(lambda: self.jax.numpy.ones(inputs.CALL_ELEMENTS, "float32"), id, "own buffer")
        made = call.operation("result = kernel(a, x, y)", [self._saxpy], arrays, "result")
        latest: list[Any] = [None]

        def loop(batch: list[Any]) -> Any:
            latest[0] = made.loop(batch)
            return latest[0]

        (_, (last_factor, _)) = inputs.CALL_SETS
        return replace(
            made,
            loop=loop,
            finish=lambda: self.jax.block_until_ready(latest),
            check=lambda result: result.tolist() == [last_factor + 1] * inputs.CALL_ELEMENTS,
            note=Difference(
                Kind.OWN_KERNEL, "runs its own kernel into a new array, and first copies the float to the GPU"
            ),
        )
