"""Launching through a binding that mirrors the C API, and so packs no arguments itself."""

from collections.abc import Callable, Mapping
from typing import Literal

from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.binding import Operation
from launchbench_worker.differences import PACKED_LAUNCH
from launchbench_worker.loops import timed


def packing_launch(
    launch: LaunchArguments,
    submit: str,
    names: Mapping[str, object],
    convert: Callable[[int], object],
    *,
    through: Literal["extra", "params"],
) -> Operation:
    """Return the operation that packs a launch's arguments with `struct`, and runs the statement `submit`.

    The statement may use `names`, and the name `through`: the address of the array `extra`, which the
    driver takes faster, or of the array `params`, after `convert`.
    """
    arrays = launch.arrays() if launch.are_arrays else None
    sets = arrays.sets if arrays else launch.sets()
    params = KernelParams(launch, arrays.pointers[: launch.count] if arrays else sets[0])
    is_extra = through == "extra"
    given = {through: convert(params.extra if is_extra else params.address), "pack": params.pack, **names}
    note = PACKED_LAUNCH if is_extra and launch.count else None
    if arrays:
        loop = timed(
            f"pack(buffer, 0, {launch.addresses})\n{submit}",
            buffer=params.buffer,
            address=arrays.address,
            **given,
        )
        return Operation(loop, sets, arrays.pointers, params, arrays.by_address, note=note)
    loop = timed(f"pack(*values)\n{submit}" if launch.needs_packing else submit, **given)
    return Operation(loop, params.for_pack(sets), launch.pointers(sets), params, note=note)
