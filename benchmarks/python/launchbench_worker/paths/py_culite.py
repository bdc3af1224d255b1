"""culite's object API, with its context check, argument checks and GIL release."""

from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import PACKED_LAUNCH_NOTE, Batch, Binding, LaunchArguments, Loop, Operation


class PyCulite(Binding):
    name = "py-culite"
    order = 10
    module = "culite"
    argument = "own buffer"
    launch_note = PACKED_LAUNCH_NOTE

    def __init__(self, baseline: Baseline) -> None:
        import culite

        super().__init__(baseline)
        self.culite = culite
        self.device = culite.Device(0)
        self.stream = culite.Stream.borrow(baseline.stream)
        self.kernels = culite.Module(self.device, culite.Image(baseline.cubin, baseline.ptx))

    def ctx_get_current(self) -> Loop:
        current = self.culite.Context.current

        def loop(batch: Batch) -> int:
            for _ in batch:
                context = current()
            return context.handle if context else 0

        return loop

    def ctx_set_current(self) -> Loop:
        context = self.device.context()

        def loop(batch: Batch) -> None:
            for _ in batch:
                context.make_current()

        return loop

    def ctx_get_device(self) -> Loop:
        current = self.culite.Device.current

        def loop(batch: Batch) -> int:
            for _ in batch:
                device = current()
            return device.ordinal

        return loop

    def device_get(self) -> Loop:
        get = self.culite.Device

        def loop(batch: Batch) -> int:
            for _ in batch:
                device = get(0)
            return device.ordinal

        return loop

    def device_get_attribute(self) -> Loop:
        from culite.driver import CUdevice_attribute

        device, major = self.device, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR

        def loop(batch: Batch) -> int:
            for _ in batch:
                value = device.attribute(major)
            return value

        return loop

    def device_primary_ctx_retain(self) -> Loop:
        device = self.device

        def loop(batch: Batch) -> int:
            # Each reference is released when the next takes its name, and the last on return.
            for _ in batch:
                retained = device.retain_primary_context()
            return retained.handle

        return loop

    def launch(self, launch: LaunchArguments) -> Operation:
        sets = launch.sets(self.device.allocate)
        return Operation(
            self._loop(launch, sets[0]), sets, launch.pointers(sets, lambda buffer: buffer.address)
        )

    def launch_tensors(self, launch: LaunchArguments) -> Operation:
        sets = launch.tensor_sets()
        pointers = launch.pointers(sets, lambda tensor: tensor.data_ptr())
        return Operation(self._loop(launch, sets[0]), sets, pointers, argument="tensor")

    def _loop(self, launch: LaunchArguments, first: tuple[object, ...]) -> Loop:
        kernel = self.kernels.kernel(launch.kernel).configure(grid=1, block=1, stream=self.stream)
        # With no arguments the plain call is the one to time.
        ready = kernel.bind(*first) if launch.pre_packed else kernel

        def packing(batch: Batch) -> None:
            for values in batch:
                kernel(*values)

        def pre_packed(batch: Batch) -> None:
            for _ in batch:
                ready()

        return packing if launch.needs_packing else pre_packed
