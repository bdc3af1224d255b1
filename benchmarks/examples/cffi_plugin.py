"""A plug-in: the driver through cffi as a new path, and a case of one's own.

launchbench run --plugin cffi_plugin.py --paths py-cffi,py-ctypes --filter '*_args' --filter mine
"""

from typing import Any

from launchbench_worker.api import (
    Baseline,
    Batch,
    Binding,
    Case,
    Difference,
    KernelParams,
    Kind,
    LaunchArguments,
    Loop,
    Operation,
)

CASES = [
    Case(
        "mine.launch_and_query",
        "launch an empty kernel, then ask whether the stream is done",
        baseline="launch.launch_empty_kernel",
    )
]

_DECLARATIONS = """
int cuCtxGetDevice(int* device);
int cuModuleLoadData(void** module, const char* image);
int cuModuleGetFunction(void** function, void* module, const char* name);
int cuLaunchKernel(void* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned shared, void* stream, void** parameters, void** extra);
typedef struct { unsigned grid[3], block[3], shared; void* stream; void* attributes; unsigned count; } Config;
int cuLaunchKernelEx(const Config* config, void* function, void** parameters, void** extra);
int cuStreamQuery(void* stream);
int cuStreamSynchronize(void* stream);
"""
_NOT_READY = 600


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"the driver returned status {status}")


class PyCffi(Binding):
    name = "py-cffi"
    module = "cffi"
    distribution = "cffi"

    def __init__(self, baseline: Baseline) -> None:
        # Imported here, so that listing the path needs no cffi. CUDA has started, and its context is current.
        import cffi

        super().__init__(baseline)
        self.ffi = cffi.FFI()
        self.ffi.cdef(_DECLARATIONS)
        self.driver = self.ffi.dlopen("libcuda.so.1")
        self.stream = self.ffi.cast("void*", baseline.stream)
        self.kernels = self.ffi.new("void**")
        check(self.driver.cuModuleLoadData(self.kernels, baseline.cubin))

    def _kernel(self, name: str) -> Any:
        function = self.ffi.new("void**")
        check(self.driver.cuModuleGetFunction(function, self.kernels[0], name.encode()))
        return function[0]

    # A method sets a case up and returns its loop, which alone is timed.
    def ctx_get_device(self) -> Loop:
        get, device = self.driver.cuCtxGetDevice, self.ffi.new("int*", -1)

        def loop(batch: Batch) -> Any:
            for _ in batch:
                if status := get(device):
                    check(status)
            return device[0]

        return loop

    def stream_synchronize(self) -> Loop:
        wait, stream = self.driver.cuStreamSynchronize, self.stream

        def loop(batch: Batch) -> None:
            for _ in batch:
                if status := wait(stream):
                    check(status)

        return loop

    # This one method gives the plain launch cases, and the latency and threads cases with them.
    def launch(self, launch: LaunchArguments) -> Operation:
        submit, kernel, sets = self.driver.cuLaunchKernelEx, self._kernel(launch.kernel), launch.sets()
        params = KernelParams(launch, sets[0])
        pack, extra = params.pack, self.ffi.cast("void**", params.extra)
        stream, null = self.ffi.cast("void*", launch.stream), self.ffi.NULL
        config = self.ffi.new("Config*", {"grid": [1, 1, 1], "block": [1, 1, 1], "stream": stream})

        def packing(batch: Batch) -> None:
            for values in batch:
                pack(*values)
                if status := submit(config, kernel, null, extra):
                    check(status)

        def pre_packed(batch: Batch) -> None:
            for _ in batch:
                if status := submit(config, kernel, null, extra):
                    check(status)

        loop = packing if launch.needs_packing else pre_packed
        note = Difference(Kind.PACKED_LAUNCH, "passes one packed buffer") if launch.count else None
        return Operation(loop, params.for_pack(sets), launch.pointers(sets), keep=params, note=note)

    def launch_and_query(self) -> Operation:
        submit, query, kernel = self.driver.cuLaunchKernel, self.driver.cuStreamQuery, self._kernel("empty")
        stream, null = self.stream, self.ffi.NULL

        def loop(batch: Batch) -> Any:
            for _ in batch:
                status = submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, null, null) or query(stream)
                if status and status != _NOT_READY:
                    check(status)
            return status

        return Operation(loop, check=lambda status: status in (0, _NOT_READY))
