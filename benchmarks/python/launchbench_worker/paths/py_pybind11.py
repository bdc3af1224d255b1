"""culite.driver: what plain, one-to-one pybind11 costs."""

from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Batch, Binding, KernelParams, LaunchArguments, Loop, Operation


class PyPybind11(Binding):
    name = "py-pybind11"
    order = 20
    module = "culite"

    def __init__(self, baseline: Baseline) -> None:
        from culite import driver

        super().__init__(baseline)
        self.driver = driver
        self.kernels = driver.cuModuleLoadData(baseline.cubin)

    def ctx_get_current(self) -> Loop:
        get = self.driver.cuCtxGetCurrent

        def loop(batch: Batch) -> int:
            for _ in batch:
                context = get()
            return context

        return loop

    def ctx_set_current(self) -> Loop:
        set_current, context = self.driver.cuCtxSetCurrent, self.baseline.context

        def loop(batch: Batch) -> None:
            for _ in batch:
                set_current(context)

        return loop

    def ctx_get_device(self) -> Loop:
        get = self.driver.cuCtxGetDevice

        def loop(batch: Batch) -> int:
            for _ in batch:
                device = get()
            return device

        return loop

    def device_get(self) -> Loop:
        get = self.driver.cuDeviceGet

        def loop(batch: Batch) -> int:
            for _ in batch:
                device = get(0)
            return device

        return loop

    def device_get_attribute(self) -> Loop:
        get = self.driver.cuDeviceGetAttribute
        major = int(self.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)

        def loop(batch: Batch) -> int:
            for _ in batch:
                value = get(major, 0)
            return value

        return loop

    def device_primary_ctx_retain(self) -> Loop:
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease

        def loop(batch: Batch) -> int:
            for _ in batch:
                context = retain(0)
                release(0)
            return context

        return loop

    def launch(self, launch: LaunchArguments) -> Operation:
        submit, stream = self.driver.cuLaunchKernel, self.baseline.stream
        kernel = self.driver.cuModuleGetFunction(self.kernels, launch.kernel)
        sets = launch.sets()
        params = KernelParams(launch, sets[0])
        pack, address = params.pack, params.address

        def packing(batch: Batch) -> None:
            for values in batch:
                pack(*values)
                submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, address, 0)

        def pre_packed(batch: Batch) -> None:
            for _ in batch:
                submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, address, 0)

        loop = packing if launch.needs_packing else pre_packed
        return Operation(loop, params.for_pack(sets), launch.pointers(sets), params)
