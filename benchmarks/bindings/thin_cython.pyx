# cython: language_level=3, c_string_encoding=utf8, c_string_type=str
"""The driver's launch, context, event and stream functions in plain Cython, as culite.driver has them in
pybind11: handles are ints, the GIL is released, and a failure raises."""

from libc.stdint cimport uintptr_t

cdef extern from "culite/driver.hpp" nogil:
    const char* CYTHON_RELEASE

    ctypedef void* CUcontext
    ctypedef void* CUevent
    ctypedef void* CUfunction
    ctypedef void* CUmodule
    ctypedef void* CUstream
    ctypedef void* Address "const void*"
    ctypedef void* Addresses "void**"
    ctypedef void* Config "const CUlaunchConfig*"
    ctypedef enum CUdevice_attribute:
        pass

    void ctx_get_current "culite::driver::cuCtxGetCurrent"(CUcontext*) except +
    void ctx_get_device "culite::driver::cuCtxGetDevice"(int*) except +
    void device_get "culite::driver::cuDeviceGet"(int*, int) except +
    void device_get_attribute "culite::driver::cuDeviceGetAttribute"(int*, CUdevice_attribute, int) except +
    void device_primary_ctx_retain "culite::driver::cuDevicePrimaryCtxRetain"(CUcontext*, int) except +
    void event_create "culite::driver::cuEventCreate"(CUevent*, unsigned) except +
    void stream_create "culite::driver::cuStreamCreate"(CUstream*, unsigned) except +
    void module_load_data "culite::driver::cuModuleLoadData"(CUmodule*, Address) except +
    void module_get_function "culite::driver::cuModuleGetFunction"(
        CUfunction*, CUmodule, const char*
    ) except +
    void ctx_set_current "culite::driver::cuCtxSetCurrent"(CUcontext) except +
    void device_primary_ctx_release "culite::driver::cuDevicePrimaryCtxRelease"(int) except +
    void event_destroy "culite::driver::cuEventDestroy"(CUevent) except +
    void event_record "culite::driver::cuEventRecord"(CUevent, CUstream) except +
    bint event_query "culite::driver::cuEventQuery.ready"(CUevent) except +
    void event_synchronize "culite::driver::cuEventSynchronize"(CUevent) except +
    void stream_destroy "culite::driver::cuStreamDestroy"(CUstream) except +
    bint stream_query "culite::driver::cuStreamQuery.ready"(CUstream) except +
    void stream_synchronize "culite::driver::cuStreamSynchronize"(CUstream) except +
    void launch_kernel "culite::driver::cuLaunchKernel"(
        CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, Addresses, Addresses
    ) except +
    void launch_kernel_ex "culite::driver::cuLaunchKernelEx"(
        Config, CUfunction, Addresses, Addresses
    ) except +

version = CYTHON_RELEASE


def cuCtxGetCurrent():
    cdef CUcontext result
    with nogil:
        ctx_get_current(&result)
    return <uintptr_t>result


def cuCtxGetDevice():
    cdef int result
    with nogil:
        ctx_get_device(&result)
    return result


def cuDeviceGet(int ordinal):
    cdef int result
    with nogil:
        device_get(&result, ordinal)
    return result


def cuDeviceGetAttribute(int attribute, int device):
    cdef int result
    with nogil:
        device_get_attribute(&result, <CUdevice_attribute>attribute, device)
    return result


def cuDevicePrimaryCtxRetain(int device):
    cdef CUcontext result
    with nogil:
        device_primary_ctx_retain(&result, device)
    return <uintptr_t>result


def cuEventCreate(unsigned flags):
    cdef CUevent result
    with nogil:
        event_create(&result, flags)
    return <uintptr_t>result


def cuStreamCreate(unsigned flags):
    cdef CUstream result
    with nogil:
        stream_create(&result, flags)
    return <uintptr_t>result


def cuModuleLoadData(uintptr_t image):
    cdef CUmodule result
    with nogil:
        module_load_data(&result, <Address>image)
    return <uintptr_t>result


def cuModuleGetFunction(uintptr_t module, const char* name):
    cdef CUfunction result
    with nogil:
        module_get_function(&result, <CUmodule>module, name)
    return <uintptr_t>result


def cuCtxSetCurrent(uintptr_t context):
    with nogil:
        ctx_set_current(<CUcontext>context)


def cuDevicePrimaryCtxRelease(int device):
    with nogil:
        device_primary_ctx_release(device)


def cuEventDestroy(uintptr_t event):
    with nogil:
        event_destroy(<CUevent>event)


def cuEventRecord(uintptr_t event, uintptr_t stream):
    with nogil:
        event_record(<CUevent>event, <CUstream>stream)


def cuEventQuery(uintptr_t event):
    cdef bint result
    with nogil:
        result = event_query(<CUevent>event)
    return result


def cuEventSynchronize(uintptr_t event):
    with nogil:
        event_synchronize(<CUevent>event)


def cuStreamDestroy(uintptr_t stream):
    with nogil:
        stream_destroy(<CUstream>stream)


def cuStreamQuery(uintptr_t stream):
    cdef bint result
    with nogil:
        result = stream_query(<CUstream>stream)
    return result


def cuStreamSynchronize(uintptr_t stream):
    with nogil:
        stream_synchronize(<CUstream>stream)


def cuLaunchKernel(uintptr_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
        unsigned block_y, unsigned block_z, unsigned shared_memory, uintptr_t stream, uintptr_t parameters,
        uintptr_t extra):
    with nogil:
        launch_kernel(<CUfunction>function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_memory,
            <CUstream>stream, <Addresses>parameters, <Addresses>extra)


def cuLaunchKernelEx(uintptr_t config, uintptr_t function, uintptr_t parameters, uintptr_t extra):
    with nogil:
        launch_kernel_ex(<Config>config, <CUfunction>function, <Addresses>parameters, <Addresses>extra)
