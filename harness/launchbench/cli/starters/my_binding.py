"""A launchbench path. It launches through ctypes: put your own library's calls in their place."""

import ctypes

from launchbench_worker.api import Baseline, Binding, LaunchArguments, Loop, timed


class MyBinding(Binding):
    name = "my-binding"
    module = "ctypes"  # Your library's module. The path is skipped without it.
    argument_types = ()  # Its launches take no arguments yet. Add "pointer", "int32" and so on.

    def __init__(self, baseline: Baseline) -> None:
        # Import your library here, as only the workers have it. Device 0's context is current.
        super().__init__(baseline)
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.kernels = ctypes.c_void_p()
        if status := self.driver.cuModuleLoadData(ctypes.byref(self.kernels), baseline.cubin):
            raise RuntimeError(f"cuModuleLoadData returned {status}")

    def launch(self, launch: LaunchArguments) -> Loop:
        """Set the launch up. Only the statement is timed, and it must check its status."""
        kernel = ctypes.c_void_p()
        if status := self.driver.cuModuleGetFunction(
            ctypes.byref(kernel), self.kernels, launch.kernel.encode()
        ):
            raise RuntimeError(f"cuModuleGetFunction returned {status}")
        return timed(
            "if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, None, None): fail(status)",
            submit=self.driver.cuLaunchKernel,
            kernel=kernel,
            stream=ctypes.c_void_p(launch.stream),
        )
