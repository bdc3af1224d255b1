"""NVIDIA's cuda.bindings. Each call returns its status first, which the loops check."""

import ctypes
from collections.abc import Callable
from typing import Any, NoReturn

from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Batch, Binding, KernelParams, LaunchArguments, Loop, Operation
from launchbench_worker.sampler import fastest


def _fail(status: object) -> NoReturn:
    raise RuntimeError(f"the driver returned {status!r}")


def _value(result: tuple[Any, Any]) -> Any:
    return _fail(result[0]) if result[0] else result[1]


class PyCudaBindings(Binding):
    name = "py-cuda-bindings"
    order = 40
    module = "cuda.bindings"
    distribution = "cuda-bindings"

    def __init__(self, baseline: Baseline) -> None:
        from cuda.bindings import driver

        super().__init__(baseline)
        self.driver = driver
        self.device = _value(driver.cuDeviceGet(0))
        self.kernels = _value(driver.cuModuleLoadData(baseline.cubin))

    def ctx_get_current(self) -> Loop:
        return self._read(self.driver.cuCtxGetCurrent)

    def ctx_get_device(self) -> Loop:
        return self._read(self.driver.cuCtxGetDevice)

    @staticmethod
    def _read(get: Any) -> Loop:
        def loop(batch: Batch) -> int:
            for _ in batch:
                status, result = get()
                if status:
                    _fail(status)
            return int(result)

        return loop

    def ctx_set_current(self) -> Loop:
        set_current, context = self.driver.cuCtxSetCurrent, self.driver.CUcontext(self.baseline.context)

        def loop(batch: Batch) -> None:
            for _ in batch:
                if status := set_current(context)[0]:
                    _fail(status)

        return loop

    def device_get(self) -> Loop:
        get = self.driver.cuDeviceGet

        def loop(batch: Batch) -> int:
            for _ in batch:
                status, device = get(0)
                if status:
                    _fail(status)
            return int(device)

        return loop

    def device_get_attribute(self) -> Loop:
        get, device = self.driver.cuDeviceGetAttribute, self.device
        major = self.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR

        def loop(batch: Batch) -> int:
            for _ in batch:
                status, value = get(major, device)
                if status:
                    _fail(status)
            return int(value)

        return loop

    def device_primary_ctx_retain(self) -> Loop:
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease
        device = self.device

        def loop(batch: Batch) -> int:
            for _ in batch:
                status, context = retain(device)
                if status or (status := release(device)[0]):
                    _fail(status)
            return int(context)

        return loop

    def launch(self, launch: LaunchArguments) -> Operation:
        submit, stream = self.driver.cuLaunchKernel, self.driver.CUstream(self.baseline.stream)
        kernel = _value(self.driver.cuModuleGetFunction(self.kernels, launch.kernel.encode()))

        def loop(batch: Batch) -> None:
            for arguments in batch:
                if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, 0)[0]:
                    _fail(status)

        sets = launch.sets()
        pointers, params = launch.pointers(sets), KernelParams(launch, sets[0])
        pack, address = params.pack, params.address

        def packing(batch: Batch) -> None:
            for values in batch:
                pack(*values)
                if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, address, 0)[0]:
                    _fail(status)

        def typed(ctype: object, wrap: Callable[[Any], object] = lambda value: value) -> list[object]:
            return [(tuple(map(wrap, values)), (ctype,) * launch.count) for values in sets]

        if not launch.needs_packing:
            return Operation(loop, [address], pointers, params)
        # Which of these is fastest differs between releases, by as much as twenty times.
        spellings = [Operation(packing, params.for_pack(sets), pointers, params, "packed by struct")]
        if launch.is_struct:
            spellings.append(Operation(loop, typed(None, launch.ctype.from_buffer_copy)))
        else:
            spellings.append(Operation(loop, typed(launch.ctype), pointers))
        if launch.are_pointers:
            spellings.append(Operation(loop, typed(ctypes.c_longlong), pointers))
            spellings.append(
                Operation(loop, typed(None, self.driver.CUdeviceptr), pointers, None, "CUdeviceptr")
            )
        return fastest(spellings, self.baseline.drain)
