"""torch's three routes to a kernel: a built-in operator, a custom one, and a compiled function."""

from dataclasses import replace
from typing import Any, ClassVar

from launchbench_worker.array_libraries import import_array_library
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Operation
from launchbench_worker.differences import Difference, Kind
from launchbench_worker.everyday import CallArguments

_ONLY_SAXPY = ("everyday.mixed_*", "everyday.step")


class _Torch(Binding):
    module = "torch"
    distribution = "torch"
    needs_runtime = True
    chart_colour = ("#736491", "#7332a0")
    later_imports: ClassVar[tuple[str, ...]] = ("torch",)

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self.torch = import_array_library("torch", baseline)


def _on_whole_tensors(saxpy: Operation) -> Operation:
    """torch takes no count, so each set's tensors are cut to its `n` before the loop."""
    return replace(saxpy, sets=[(kernel, a, x[:n], y[:n], n) for kernel, a, x, y, n in saxpy.sets])


class PyTorch(_Torch):
    name = "py-torch"
    path_summary = "the built-in operator `y.add_(x, alpha=a)`, which runs torch's own kernel"
    order = 100
    chart_marker = "o"
    own_kernels = True
    lacks = _ONLY_SAXPY

    def everyday(self, call: CallArguments) -> Operation:
        made = _on_whole_tensors(call.operation("y.add_(x, alpha=a)", [None], call.tensors()))
        return replace(made, note=Difference(Kind.OWN_KERNEL, "runs torch's own kernel"))


class PyTorchOp(_Torch):
    name = "py-torch-op"
    path_summary = "a `torch.library.custom_op`, whose body launches the case's kernel through culite"
    order = 110
    chart_marker = "s"
    later_imports = ("torch", "torch._dynamo")

    def __init__(self, baseline: Baseline) -> None:
        # It adds least to a launch, so that the row is torch's cost.
        try:
            import culite
        except ModuleNotFoundError as missing:
            raise Unsupported("its operator launches through culite, which this build lacks") from missing

        super().__init__(baseline)
        self._kernels = culite.Module(culite.Device(0), culite.Image(baseline.cubin, baseline.ptx))
        self._operators: dict[str, Any] = {}

    def _operator(self, call: CallArguments, symbol: str) -> Any:
        kernel = self._kernels.kernel(symbol)

        def launch(blocks: int, threads: int, *arguments: object) -> None:
            kernel[blocks, threads](*arguments)

        parameters = call.listed("float {}", "Tensor {}", "int {}").replace("Tensor y", "Tensor(a!) y")
        schema = f"(int blocks, int threads, {parameters}) -> ()"
        return self.torch.library.custom_op(
            f"launchbench::{symbol}", launch, mutates_args=["y"], schema=schema
        )

    def everyday(self, call: CallArguments) -> Operation:
        for symbol in call.symbols:
            if symbol not in self._operators:
                self._operators[symbol] = self._operator(call, symbol)
        operators = [self._operators[symbol] for symbol in call.symbols]
        return call.operation(f"kernel(blocks, threads, {call.listed()})", operators, call.tensors())


def _saxpy(a: float, x: Any, y: Any) -> None:
    y += a * x


class PyTorchCompile(_Torch):
    name = "py-torch-compile"
    path_summary = (
        "the call of `y += a * x` under `torch.compile`, which makes its own kernel for dynamic shapes"
    )
    order = 120
    chart_marker = "^"
    later_imports = ("torch", "torch._inductor.compile_fx")
    own_kernels = True
    lacks = _ONLY_SAXPY

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self._compiled = self.torch.compile(_saxpy)

    def everyday(self, call: CallArguments) -> Operation:
        return _on_whole_tensors(call.operation("kernel(a, x, y)", [self._compiled], call.tensors()))
