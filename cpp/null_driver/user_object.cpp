// Counted references to a caller's own resource, which graphs can hold.
#include <algorithm>
#include <thread>

#include "api.hpp"
#include "graph.hpp"

namespace null_driver {
namespace {

struct UserObject : Object {
  using Handle = CUuserObject;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  /// The caller's references; graphs hold their own.
  std::vector<std::shared_ptr<void>> references;
  std::weak_ptr<void> resource;
};

void release(std::vector<std::shared_ptr<void>>& references, const UserObject& object, unsigned count) {
  const auto resource = object.resource.lock();
  require(count > 0 && std::count(references.begin(), references.end(), resource) >= count);
  for (; count > 0; --count) references.erase(std::find(references.begin(), references.end(), resource));
}

}  // namespace

NULL_API(cuUserObjectCreate, 11030, , CUuserObject* out, void* data, CUhostFn destroy, unsigned count,
         unsigned flags) {
  return serve([&] {
    require(out != nullptr && destroy != nullptr && count > 0 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    const auto object = std::make_shared<UserObject>();
    CUuserObject handle = *out = state().handles.add(object, nullptr);
    // On a thread of its own, as in the real driver: the last reference goes while the lock is held.
    const auto end = [data, destroy](void* ended) {
      std::thread([=] {
        destroy(data);
        const std::scoped_lock lock{state().mutex};
        state().handles.remove(ended);
      }).detach();
    };
    object->references.assign(count, std::shared_ptr<void>(handle, end));
    object->resource = object->references.front();
  });
}

NULL_API(cuUserObjectRelease, 11030, , CUuserObject handle, unsigned count) {
  return serve([&] {
    auto& object = get<UserObject>(handle);
    release(object.references, object, count);
  });
}

NULL_API(cuGraphRetainUserObject, 11030, , CUgraph graph, CUuserObject handle, unsigned count,
         unsigned flags) {
  return serve([&] {
    auto& object = get<UserObject>(handle);
    auto& held = get<Graph>(graph).user_objects;
    const auto resource = object.resource.lock();
    require(count > 0 && resource != nullptr);
    if ((flags & CU_GRAPH_USER_OBJECT_MOVE) != 0) release(object.references, object, count);
    held.insert(held.end(), count, resource);
  });
}

NULL_API(cuGraphReleaseUserObject, 11030, , CUgraph graph, CUuserObject handle, unsigned count) {
  return serve([&] { release(get<Graph>(graph).user_objects, get<UserObject>(handle), count); });
}

}  // namespace null_driver
