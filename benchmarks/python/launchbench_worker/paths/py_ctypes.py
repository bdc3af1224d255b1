"""The driver through ctypes.

No argtypes are declared and every argument is converted beforehand, which is the quickest way to
call through ctypes. The functions come from cuGetProcAddress, as the baseline's do.
"""

import ctypes
from typing import Any, NoReturn

from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Batch, Binding, KernelParams, LaunchArguments, Loop, Operation

_COMPUTE_CAPABILITY_MAJOR = 75


def _fail(status: int) -> NoReturn:
    raise RuntimeError(f"the driver returned status {status}")


class PyCtypes(Binding):
    name = "py-ctypes"
    order = 30
    module = "ctypes"

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self.library = ctypes.CDLL("libcuda.so.1")
        self.kernels = ctypes.c_void_p()
        if status := self.function("cuModuleLoadData", 2000)(ctypes.byref(self.kernels), baseline.cubin):
            _fail(status)

    def function(self, name: str, version: int) -> Any:
        address = ctypes.c_void_p()
        self.library.cuGetProcAddress_v2(
            name.encode(), ctypes.byref(address), version, ctypes.c_uint64(0), None
        )
        if address.value is None:
            raise RuntimeError(f"the driver has no {name}")
        # The library's own function type, which like `library.name` has no argtypes.
        return self.library._FuncPtr(address.value)

    def ctx_get_current(self) -> Loop:
        return self._read(self.function("cuCtxGetCurrent", 4000), ctypes.c_uint64())

    def ctx_get_device(self) -> Loop:
        return self._read(self.function("cuCtxGetDevice", 2000), ctypes.c_int(-1))

    @staticmethod
    def _read(get: Any, result: ctypes.c_uint64 | ctypes.c_int) -> Loop:
        out = ctypes.byref(result)

        def loop(batch: Batch) -> int:
            for _ in batch:
                if status := get(out):
                    _fail(status)
            return result.value

        return loop

    def ctx_set_current(self) -> Loop:
        set_current = self.function("cuCtxSetCurrent", 4000)
        context = ctypes.c_void_p.from_param(self.baseline.context)

        def loop(batch: Batch) -> None:
            for _ in batch:
                if status := set_current(context):
                    _fail(status)

        return loop

    def device_get(self) -> Loop:
        get, device = self.function("cuDeviceGet", 2000), ctypes.c_int(-1)
        out = ctypes.byref(device)

        def loop(batch: Batch) -> int:
            for _ in batch:
                if status := get(out, 0):
                    _fail(status)
            return device.value

        return loop

    def device_get_attribute(self) -> Loop:
        get, value = self.function("cuDeviceGetAttribute", 2000), ctypes.c_int(-1)
        out, major = ctypes.byref(value), _COMPUTE_CAPABILITY_MAJOR

        def loop(batch: Batch) -> int:
            for _ in batch:
                if status := get(out, major, 0):
                    _fail(status)
            return value.value

        return loop

    def device_primary_ctx_retain(self) -> Loop:
        retain = self.function("cuDevicePrimaryCtxRetain", 7000)
        release = self.function("cuDevicePrimaryCtxRelease", 11000)
        context = ctypes.c_uint64()
        out = ctypes.byref(context)

        def loop(batch: Batch) -> int:
            for _ in batch:
                if status := retain(out, 0) or release(0):
                    _fail(status)
            return context.value

        return loop

    def launch(self, launch: LaunchArguments) -> Operation:
        function = ctypes.c_void_p()
        get_function = self.function("cuModuleGetFunction", 2000)
        if status := get_function(ctypes.byref(function), self.kernels, launch.kernel.encode()):
            _fail(status)
        submit, sets = self.function("cuLaunchKernel", 4000), launch.sets()
        params = KernelParams(launch, sets[0])
        kernel, stream, address = map(
            ctypes.c_void_p.from_param, (function.value, self.baseline.stream, params.address)
        )
        pack = params.pack

        def packing(batch: Batch) -> None:
            for values in batch:
                pack(*values)
                if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, address, None):
                    _fail(status)

        def pre_packed(batch: Batch) -> None:
            for _ in batch:
                if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, address, None):
                    _fail(status)

        loop = packing if launch.needs_packing else pre_packed
        return Operation(loop, params.for_pack(sets), launch.pointers(sets), params)
