// CULITE_ENTRY(function, version of its PFN typedef, parameter names)
//
// Each function is asked for at the version of its own typedef, because no single version matches
// all of a release's headers. The names serve the Python bindings; "&" marks a result.
// clang-format off
CULITE_ENTRY(cuInit, 2000, "flags")
CULITE_ENTRY(cuDriverGetVersion, 2020, "&version")
CULITE_ENTRY(cuGetErrorName, 6000, "error &name")
CULITE_ENTRY(cuGetErrorString, 6000, "error &text")

CULITE_ENTRY(cuDeviceGet, 2000, "&device ordinal")
CULITE_ENTRY(cuDeviceGetCount, 2000, "&count")
CULITE_ENTRY(cuDeviceGetName, 2000, "name length device")
CULITE_ENTRY(cuDeviceGetAttribute, 2000, "&value attribute device")
CULITE_ENTRY(cuDeviceTotalMem, 3020, "&size device")
CULITE_ENTRY(cuDevicePrimaryCtxRetain, 7000, "&context device")
CULITE_ENTRY(cuDevicePrimaryCtxRelease, 11000, "device")

CULITE_ENTRY(cuCtxGetCurrent, 4000, "&context")
CULITE_ENTRY(cuCtxSetCurrent, 4000, "context")
CULITE_ENTRY(cuCtxPushCurrent, 4000, "context")
CULITE_ENTRY(cuCtxPopCurrent, 4000, "&context")
CULITE_ENTRY(cuCtxGetDevice, 2000, "&device")
CULITE_ENTRY(cuCtxSynchronize, 2000, "")

CULITE_ENTRY(cuStreamCreateWithPriority, 5050, "&stream flags priority")
CULITE_ENTRY(cuStreamDestroy, 4000, "stream")
CULITE_ENTRY(cuStreamGetCtx, 9020, "stream &context")
CULITE_ENTRY(cuStreamQuery, 2000, "stream")
CULITE_ENTRY(cuStreamSynchronize, 2000, "stream")
CULITE_ENTRY(cuLaunchHostFunc, 10000, "stream function data")
CULITE_ENTRY(cuStreamWaitEvent, 3020, "stream event flags")

CULITE_ENTRY(cuEventCreate, 2000, "&event flags")
CULITE_ENTRY(cuEventDestroy, 4000, "event")
CULITE_ENTRY(cuEventRecord, 2000, "event stream")
CULITE_ENTRY(cuEventQuery, 2000, "event")
CULITE_ENTRY(cuEventSynchronize, 2000, "event")
CULITE_ENTRY(cuEventElapsedTime, 2000, "&milliseconds start end")

CULITE_ENTRY(cuMemAlloc, 3020, "&address size")
CULITE_ENTRY(cuMemFree, 3020, "address")
CULITE_ENTRY(cuMemcpy, 4000, "destination source size")
CULITE_ENTRY(cuMemcpyAsync, 4000, "destination source size stream")
CULITE_ENTRY(cuMemsetD8Async, 3020, "address value count stream")
CULITE_ENTRY(cuMemsetD16Async, 3020, "address value count stream")
CULITE_ENTRY(cuMemsetD32Async, 3020, "address value count stream")

CULITE_ENTRY(cuModuleLoadData, 2000, "&module image")
CULITE_ENTRY(cuModuleUnload, 2000, "module")
CULITE_ENTRY(cuModuleGetFunction, 2000, "&function module name")
CULITE_ENTRY(cuFuncGetParamInfo, 12040, "function index &offset &size")
CULITE_ENTRY(cuLaunchKernel, 4000, "function grid_x grid_y grid_z block_x block_y block_z shared_memory stream kernel_params extra")
