// The cases on launches, libraries and graphs.
#include "paths/runtime/path.hpp"
#include "support/everyday.hpp"
#include "support/inputs.hpp"
#include "support/launch_loop.hpp"

namespace launchbench {
namespace {

cudaLibrary_t load(const Runtime& api, const std::string& cubin) {
  cudaLibrary_t library = nullptr;
  CALL(cudaLibraryLoadData, &library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  return library;
}

/// A loaded kernel, and the two calls that can launch it.
struct Launcher {
  Launcher(const char* name, CUstream on, Attribute which = Attribute::none,
           const std::string& cubin = kernels().cubin)
      : library(load(api, cubin), api.cudaLibraryUnload), stream(on), extended(which != Attribute::none) {
    CALL(cudaLibraryGetKernel, &kernel, library.get(), name);
    if (which == Attribute::priority) {
      attribute.id = cudaLaunchAttributePriority;
      attribute.val.priority = inputs::priority;
    } else if (which == Attribute::cooperative) {
      attribute.id = cudaLaunchAttributeCooperative;
      attribute.val.cooperative = 1;
    } else if (which == Attribute::cluster) {
      attribute.id = cudaLaunchAttributeClusterDimension;
      attribute.val.clusterDim = {1, 1, 1};
    } else {
      attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attribute.val.programmaticStreamSerializationAllowed = 1;
    }
  }

  void operator()(void** parameters, void** /*extra*/ = nullptr) {
    if (extended) {
      const cudaLaunchConfig_t config{{}, {}, 0, stream, &attribute, 1};
      CALL(cudaLaunchKernelExC, &config, kernel, parameters);
    } else {
      CALL(cudaLaunchKernel, kernel, {}, {}, parameters, 0, stream);
    }
  }

  cudaGraph_t capture(std::size_t nodes, void** parameters = nullptr) {
    cudaGraph_t graph = nullptr;
    CALL(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
    for (std::size_t i = 0; i < nodes; ++i) (*this)(parameters);
    CALL(cudaStreamEndCapture, stream, &graph);
    return graph;
  }

  const Runtime& api = runtime();
  Held<cudaLibrary_t> library;
  cudaKernel_t kernel = nullptr;
  CUstream stream;
  bool extended;
  cudaLaunchAttribute attribute{};
};

template <class Case>
Operation everyday(const Case& call, CUstream stream) {
  const Runtime& api = runtime();
  using Kernel = std::pair<Held<cudaLibrary_t>, cudaKernel_t>;
  const auto load_library = [&api] {
    return Held<cudaLibrary_t>(load(api, kernels().cubin), api.cudaLibraryUnload);
  };
  const auto find = [&api](const Held<cudaLibrary_t>& library, const std::string& symbol) {
    Kernel found{library, nullptr};
    CALL(cudaLibraryGetKernel, &found.second, library.get(), symbol.c_str());
    return found;
  };
  return call.loop(call.kernels(load_library, find), [&api, stream](const Kernel& kernel, unsigned blocks,
                                                                    auto&... arguments) {
    std::array<void*, Case::count> parameters{static_cast<void*>(&arguments)...};
    CALL(cudaLaunchKernel, kernel.second, blocks, inputs::call_threads, parameters.data(), 0, stream);
  });
}

Launcher empty_kernel() { return {inputs::empty_kernel, nullptr, Attribute::none, kernels().empty_cubin}; }

Operation module_load_unload(CUstream /*stream*/) {
  return repeat(
      [&api = runtime(), &cubin = kernels().empty_cubin] { CALL(cudaLibraryUnload, load(api, cubin)); });
}

Operation module_get_function(CUstream /*stream*/) {
  const auto once = [&api = runtime(), loaded = empty_kernel()] {
    cudaKernel_t kernel = nullptr;
    CALL(cudaLibraryGetKernel, &kernel, loaded.library.get(), inputs::empty_kernel);
    return kernel;
  };
  return repeat(once, {as_integer(once())});
}

Operation func_get_attribute(CUstream /*stream*/) {
  return repeat([&api = runtime(), loaded = empty_kernel()] {
    cudaFuncAttributes attributes;
    CALL(cudaFuncGetAttributes, &attributes, loaded.kernel);
    return attributes.maxThreadsPerBlock;
  });
}

cudaGraphExec_t instantiate(const Runtime& api, cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  CALL(cudaGraphInstantiateWithFlags, &executable, graph, 0);
  return executable;
}

/// A captured graph, instantiated.
struct Chain {
  Chain(Launcher kernel, std::size_t nodes, void** parameters = nullptr)
      : launcher(std::move(kernel)),
        graph(launcher.capture(nodes, parameters), launcher.api.cudaGraphDestroy),
        executable(instantiate(launcher.api, graph.get()), launcher.api.cudaGraphExecDestroy) {}

  Launcher launcher;
  Held<cudaGraph_t> graph;
  Held<cudaGraphExec_t> executable;
};

Operation graph_launch(CUstream stream, std::size_t nodes) {
  const Chain chain{{inputs::empty_kernel, stream}, nodes};
  return repeat([&api = runtime(), chain, stream] { CALL(cudaGraphLaunch, chain.executable.get(), stream); },
                {as_integer(chain.graph.get())});
}

Operation graph_capture(CUstream stream, std::size_t nodes) {
  return repeat([&api = runtime(), launcher = Launcher(inputs::empty_kernel, stream), nodes]() mutable {
    CALL(cudaGraphDestroy, launcher.capture(nodes));
  });
}

Operation graph_instantiate(CUstream stream, std::size_t nodes) {
  const Chain chain{{inputs::empty_kernel, stream}, nodes};
  return repeat(
      [&api = runtime(), chain] { CALL(cudaGraphExecDestroy, instantiate(api, chain.graph.get())); },
      {as_integer(chain.graph.get())});
}

Operation graph_update_node(CUstream stream, std::size_t nodes) {
  const Runtime& api = runtime();
  std::array targets{argument_address(0), argument_address(1)};
  void* first = targets.data();
  const Chain chain{{"pointers_1", stream}, nodes, &first};
  cudaGraphNode_t node = nullptr;
  CALL(cudaGraphGetNodes, chain.graph.get(), &node, &nodes);
  return {[&api, chain, node, targets](std::size_t count) mutable {
            void* parameter = nullptr;
            const cudaKernelNodeParams launch{chain.launcher.kernel, {}, {}, 0, &parameter, nullptr};
            for (std::size_t i = 0; i < count; ++i) {
              parameter = &targets[i % 2];
              CALL(cudaGraphExecKernelNodeSetParams, chain.executable.get(), node, &launch);
            }
            return std::uint64_t{0};
          },
          {targets[0], targets[1], as_integer(chain.executable.get())}};
}

}  // namespace

void add_runtime_kernels(Path& path) {
  for_each_call_case([&path](auto call) {
    path.add(call.name, [call](CUstream stream) { return everyday(call, stream); });
  });
  for_each_launch_case([&path]<class Launch>(Launch launch) {
    path.add(launch.name, [launch](CUstream stream) {
      return launch_loop<KernelParams, Launch>(Launcher(launch.kernel, stream, launch.attribute));
    });
  });
  path.add("module.module_load_unload", module_load_unload);
  path.add("module.module_get_function", module_get_function);
  path.add("module.func_get_attribute", func_get_attribute);
  path.add_graphs({graph_launch, graph_capture, graph_instantiate, graph_update_node});
}

}  // namespace launchbench
