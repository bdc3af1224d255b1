// Building a graph node by node.
#include <algorithm>

#include "api.hpp"
#include "context.hpp"
#include "graph.hpp"
#include "transfer.hpp"

namespace null_driver {

Node& add_node(CUgraphNode* out, CUgraph graph, const CUgraphNode* after, std::size_t count,
               CUgraphNodeType type) {
  require(out != nullptr && (count == 0 || after != nullptr));
  for (std::size_t i = 0; i < count; ++i) {
    require(get<Node>(after[i]).parent == graph && std::find(after, after + i, after[i]) == after + i);
  }
  Node& node = add_node(graph, type);
  node.after.assign(after, after + count);
  *out = get<Graph>(graph).nodes.back();
  return node;
}

/// One copy for each layer.
std::vector<Work> work_of(const CUDA_MEMCPY3D& copy) {
  require(copy.WidthInBytes > 0 && copy.Height > 0 && copy.Depth > 0);
  require(copy.Depth == 1 || (copy.dstHeight >= copy.Height && copy.srcHeight >= copy.Height));
  const CUdeviceptr to = start_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes;
  const CUdeviceptr from = start_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes;
  std::vector<Work> layers;
  for (std::size_t z = 0; z < copy.Depth; ++z) {
    const std::size_t to_row = (copy.dstZ + z) * copy.dstHeight + copy.dstY;
    const std::size_t from_row = (copy.srcZ + z) * copy.srcHeight + copy.srcY;
    layers.push_back(
        copy_work({to + to_row * copy.dstPitch, copy.WidthInBytes, copy.Height, copy.dstPitch},
                  {from + from_row * copy.srcPitch, copy.WidthInBytes, copy.Height, copy.srcPitch}));
  }
  return layers;
}

Work work_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  const std::size_t size = fill.elementSize;
  require((size == 1 || size == 2 || size == 4) && fill.width > 0 && fill.height > 0);
  return fill_work({fill.dst, fill.width * size, fill.height, fill.height > 1 ? fill.pitch : 0}, fill.value,
                   size);
}

Work work_of(const CUDA_HOST_NODE_PARAMS& host) {
  require(host.fn != nullptr);
  return {[host] { host.fn(host.userData); }, true};
}

namespace {

void check_context(CUcontext context) {
  if (context == nullptr) {
    current_context();
  } else {
    get<Context>(context);
  }
}

}  // namespace

NULL_API(cuGraphAddEmptyNode, 10000, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count) {
  return serve([&] { add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_EMPTY); });
}

NULL_API(cuGraphAddMemcpyNode, 10000, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, const CUDA_MEMCPY3D* copy, CUcontext context) {
  return serve([&] {
    check_context(context);
    auto work = work_of(deref(copy));
    add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_MEMCPY).work = std::move(work);
  });
}

NULL_API(cuGraphAddMemsetNode, 10000, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext context) {
  return serve([&] {
    check_context(context);
    const Work work = work_of(deref(fill));
    add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_MEMSET).work = {work};
  });
}

NULL_API(cuGraphAddHostNode, 10000, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, const CUDA_HOST_NODE_PARAMS* host) {
  return serve([&] {
    const Work work = work_of(deref(host));
    add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_HOST).work = {work};
  });
}

NULL_API(cuGraphAddChildGraphNode, 10000, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, CUgraph child) {
  return serve([&] {
    require(child != graph);
    require(get<Graph>(child).conditions.empty(), CUDA_ERROR_NOT_SUPPORTED);
    auto work = work_of(get<Graph>(child));
    add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_GRAPH).work = std::move(work);
  });
}

NULL_API(cuGraphAddKernelNode, 12000, _v2, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return serve([&] {
    Launch launch = read_kernel_node(deref(parameters));
    add_node(node, graph, after, count, CU_GRAPH_NODE_TYPE_KERNEL).launch = std::move(launch);
  });
}

NULL_API(cuGraphKernelNodeSetAttribute, 11000, , CUgraphNode handle, CUkernelNodeAttrID id,
         const CUkernelNodeAttrValue* value) {
  return serve([&] {
    auto& node = get<Node>(handle);
    require(node.type == CU_GRAPH_NODE_TYPE_KERNEL);
    // In a graph this is a property of an edge.
    require(id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    LaunchOptions options = node.launch.options;
    options.set(id, deref(value));
    options.check(get<Function>(node.launch.function), node.launch.shape);
    node.launch.options = options;
  });
}

NULL_API(cuGraphKernelNodeGetAttribute, 11000, , CUgraphNode handle, CUkernelNodeAttrID id,
         CUkernelNodeAttrValue* value) {
  return serve([&] {
    const auto& node = get<Node>(handle);
    require(node.type == CU_GRAPH_NODE_TYPE_KERNEL);
    deref(value) = node.launch.options.get(id);
  });
}

}  // namespace null_driver
