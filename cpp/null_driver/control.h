#pragma once

/* What the null driver offers beyond the CUDA API. Find these with dlsym; their presence is also
   how to tell the null driver from a real one. */

#define NULL_DRIVER_EXPORT extern "C" __attribute__((visibility("default")))

/* Starts counting calls afresh. Calls are not counted until the first use of this. */
NULL_DRIVER_EXPORT void nullDriverResetCalls();

/* The calls of one function, named as in cuGetProcAddress; of all functions for a null name. */
NULL_DRIVER_EXPORT long nullDriverCalls(const char* name);

/* The names that nullDriverCalls knows, in alphabetical order; null past the end. */
NULL_DRIVER_EXPORT const char* nullDriverFunction(long index);

struct NullDriverLaunch {
  void* function;
  void* stream;
  int packed;
  int has_attributes;
};

/* Gives one of the first 4,096 launches since nullDriverResetCalls, or returns 0 past the last. */
NULL_DRIVER_EXPORT int nullDriverLaunch(long index, NullDriverLaunch* out);

/* Lets `skip` calls of `name` (of any function, if null) pass, then fails one with `status`.
   A negative `skip` cancels. */
NULL_DRIVER_EXPORT void nullDriverFail(const char* name, long skip, int status);

/* The function that the last nullDriverFail made fail, or null if it has not yet. */
NULL_DRIVER_EXPORT const char* nullDriverFailed();

/* The handles, allocations and reserved ranges that exist, apart from default pools, primary
   contexts and what they start with. */
NULL_DRIVER_EXPORT long nullDriverLiveObjects();

/* From now on, a launch of any kernel of this name calls `body` with its packed arguments, in its
   stream's order and on that stream's thread. A null `body` ends that. */
NULL_DRIVER_EXPORT void nullDriverKernelBody(const char* name, void (*body)(const void* arguments));

/* Copies the packed arguments of the latest launch to `out`, and returns their full size. */
NULL_DRIVER_EXPORT long nullDriverLastArguments(void* out, long capacity);
