"""Lists the devices."""

import culite

for device in map(culite.Device, range(culite.Device.count())):
    properties, free = device.properties, device.context().free_memory()
    print(f"{device.ordinal}: {device.name}, {device.architecture}", end=", ")
    print(f"{properties.multiprocessors} multiprocessors, {free >> 20} MiB free")
    assert properties.warp_size == 32, "wrong result"
    assert free <= device.total_memory, "wrong result"
print("ok")
