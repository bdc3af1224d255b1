"""Launching through a binding that mirrors the C API, and so packs no arguments itself."""

from collections.abc import Callable, Mapping

from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.binding import Operation
from launchbench_worker.loops import timed


def packing_launch(
    launch: LaunchArguments, submit: str, names: Mapping[str, object], convert: Callable[[int], object] = int
) -> Operation:
    """Return the operation that packs a launch's arguments with `struct`, and runs the statement `submit`.

    The statement may use `names`, and `params`: the address of the kernelParams, after `convert`.
    """
    if launch.type in ("tensor", "cupy_array"):
        arrays = launch.arrays()
        params = KernelParams(launch, arrays.pointers[: launch.count])
        each = "address(values[0])" if launch.count == 1 else "*map(address, values)"
        loop = timed(
            f"pack(buffer, 0, {each})\n{submit}",
            pack=params.pack,
            buffer=params.buffer,
            address=arrays.address,
            params=convert(params.address),
            **names,
        )
        return Operation(loop, arrays.sets, arrays.pointers, params, f"address of a {arrays.argument}")
    sets = launch.sets()
    params = KernelParams(launch, sets[0])
    statement = f"pack(*values)\n{submit}" if launch.needs_packing else submit
    loop = timed(statement, pack=params.pack, params=convert(params.address), **names)
    return Operation(loop, params.for_pack(sets), launch.pointers(sets), params)
