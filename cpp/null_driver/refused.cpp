// Functions that cuda.core must find before it will start, and that the null driver does not imitate.

#include "api.hpp"

namespace null_driver {
namespace {

template <class... Args>
CUresult refuse(Args... /*arguments*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

#define REFUSED(name, version) \
  Export { #name, version, reinterpret_cast<void*>(static_cast<PFN_##name##_v##version>(refuse)) }

const std::array refused{
    REFUSED(cuArray3DCreate, 3020),
    REFUSED(cuArrayDestroy, 2000),
    REFUSED(cuCtxFromGreenCtx, 12040),
    REFUSED(cuGraphChildGraphNodeGetGraph, 10000),
    REFUSED(cuGraphNodeFindInClone, 10000),
    REFUSED(cuGraphNodeSetParams, 12020),
    REFUSED(cuGraphicsUnmapResources, 3000),
    REFUSED(cuGraphicsUnregisterResource, 3000),
    REFUSED(cuLibraryLoadFromFile, 12000),
    REFUSED(cuLinkDestroy, 5050),
    REFUSED(cuMemImportFromShareableHandle, 10020),
    REFUSED(cuMemPoolImportFromShareableHandle, 11020),
    REFUSED(cuMemPoolImportPointer, 11020),
    REFUSED(cuMemPoolSetAccess, 11020),
    REFUSED(cuMipmappedArrayCreate, 5000),
    REFUSED(cuMipmappedArrayDestroy, 5000),
    REFUSED(cuMipmappedArrayGetLevel, 5000),
    REFUSED(cuSurfObjectCreate, 5000),
    REFUSED(cuSurfObjectDestroy, 5000),
    REFUSED(cuTexObjectCreate, 5000),
    REFUSED(cuTexObjectDestroy, 5000),
};

}  // namespace
}  // namespace null_driver
