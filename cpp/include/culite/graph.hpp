#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "culite/bound_launch.hpp"
#include "culite/buffer.hpp"
#include "culite/kernel.hpp"

namespace culite {

namespace detail {
/// What a graph, or a capture on its way to being one, keeps alive.
using Owners = std::vector<Owner>;
struct ExecutableState;

template <class Raw, class State, Literal Noun>
struct GraphView {
  static constexpr const char* noun = Noun.text;
  Raw raw;
  CUcontext context;
  State* state;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};
}  // namespace detail

/// Names a node for as long as its graph lives. Owns nothing.
struct GraphNode {
  CUgraphNode raw = nullptr;
  bool operator==(const GraphNode&) const = default;
};

/// A number that decides what one conditional node does. A kernel of the graph takes `raw` as a
/// cudaGraphConditionalHandle, and sets the number with cudaGraphSetConditional. Owns nothing.
struct Condition {
  CUgraphConditionalHandle raw = 0;
};

struct ConditionalNode;
class ExecutableGraph;

/// Work with its dependencies, built node by node or by Stream::capture. It keeps alive the kernels,
/// buffers and callbacks in it, but not memory given as a raw pointer or a host range.
/// One thread at a time may change it. Members throw DriverError.
class Graph : public Handle<detail::GraphView<CUgraph, detail::Owners, "graph">> {
 public:
  using After = std::vector<GraphNode>;

  Graph() = default;
  explicit Graph(const Context& context);

  [[nodiscard]] CUgraph get() const { return view().raw; }

  /// The launch's stream is ignored. A programmatic launch can only be captured.
  GraphNode add_kernel(const BoundLaunch& launch, const After& after = {});
  GraphNode add_copy(const Buffer& destination, const Buffer& source, const After& after = {});
  template <FillValue T>
  GraphNode add_fill(const Buffer& buffer, const T& value, const After& after = {}) {
    return add_fill_bytes(buffer, std::as_bytes(std::span(&value, 1)), after);
  }
  GraphNode add_fill_bytes(const Buffer& buffer, std::span<const std::byte> pattern, const After& after = {});
  /// As Stream::add_callback, at every launch.
  GraphNode add_callback(std::function<void()> function, const After& after = {});
  /// A copy of `child` as it is now.
  GraphNode add_graph(const Graph& child, const After& after = {});
  /// Does nothing; it joins dependencies.
  GraphNode add_empty(const After& after = {});

  /// For one conditional node of this graph. It has the value `initial` at the start of each launch.
  [[nodiscard]] Condition condition(unsigned initial = 0);
  /// Runs its body if the condition is not 0.
  [[nodiscard]] ConditionalNode add_if(Condition condition, const After& after = {});
  /// Runs its first body if the condition is not 0, and else its second. From CUDA 12.8 on.
  [[nodiscard]] ConditionalNode add_if_else(Condition condition, const After& after = {});
  /// Runs its body again and again while the condition is not 0.
  [[nodiscard]] ConditionalNode add_while(Condition condition, const After& after = {});
  /// Runs the one of its `cases` bodies whose index is the condition, or none. From CUDA 12.8 on.
  [[nodiscard]] ConditionalNode add_switch(Condition condition, unsigned cases, const After& after = {});

  [[nodiscard]] std::vector<GraphNode> nodes() const;

  [[nodiscard]] ExecutableGraph instantiate() const;

 private:
  friend class Stream;
  using Handle::Handle;
  static Graph adopt(const Context& context, CUgraph graph, detail::Owners owners);
  ConditionalNode add_conditional(Condition condition, int type, unsigned bodies, const After& after);
};

/// The bodies start empty, and take any node but a callback. They are parts of the node's graph, which they
/// keep alive.
struct ConditionalNode {
  GraphNode node;
  std::vector<Graph> bodies;
};

/// A graph that is ready to launch. Keeps its graph alive. Members throw DriverError.
class ExecutableGraph
    : public Handle<detail::GraphView<CUgraphExec, detail::ExecutableState, "executable graph">> {
 public:
  ExecutableGraph() = default;

  [[nodiscard]] CUgraphExec get() const { return view().raw; }

  /// Is ordered as a launch of all its kernels on `stream` would be. Keeps the stream, and waits for it
  /// before letting go of anything that a launch uses.
  void launch(const Stream& stream) const;
  /// Sends the graph to the device without running it, which makes its first launch quicker.
  void upload(const Stream& stream) const;

  /// Gives a kernel node of the instantiated graph other arguments, or another grid, for later launches.
  /// The node keeps its cluster, cooperative and priority settings, so `launch` must have none.
  void update(GraphNode node, const BoundLaunch& launch) const {
    update_packed(node, launch.function(), launch.config(), launch.arguments(), launch.memory());
  }
  /// The same as with `kernel.bind(config, arguments...)`, and quicker.
  template <class... Params, class... Given>
    requires(Kernel<Params...>::template takes<Given...>)
  void update_arguments(GraphNode node, const Kernel<Params...>& kernel, const LaunchConfig& config,
                        const Given&... arguments) const {
    std::array<std::byte, Kernel<Params...>::capacity> packed;
    kernel.pack(packed.data(), std::index_sequence_for<Params...>{}, arguments...);
    update_packed(node, kernel, config, {packed.data(), kernel.bytes()},
                  detail::owners_of(kernel, arguments...));
  }
  /// `arguments` are laid out as the function's signature says; `owners` keep what they point to.
  void update_packed(GraphNode node, const Function& function, const LaunchConfig& config,
                     std::span<const std::byte> arguments, std::span<const Owner> owners) const;
  /// These give a node of their kind what Graph's `add_` functions take, for later launches. A copy or fill
  /// cannot be empty, nor move to another kind of memory. A child graph keeps its shape.
  void update_copy(GraphNode node, const Buffer& destination, const Buffer& source) const;
  template <FillValue T>
  void update_fill(GraphNode node, const Buffer& buffer, const T& value) const {
    update_fill_bytes(node, buffer, std::as_bytes(std::span(&value, 1)));
  }
  void update_fill_bytes(GraphNode node, const Buffer& buffer, std::span<const std::byte> pattern) const;
  void update_callback(GraphNode node, std::function<void()> function) const;
  void update_graph(GraphNode node, const Graph& child) const;

  /// Later launches skip a node that is not enabled. The driver allows that for kernels, copies and fills.
  void set_enabled(GraphNode node, bool enabled) const;
  [[nodiscard]] bool enabled(GraphNode node) const;

  /// Takes all parameters from a graph of the same shape, such as a new capture of the same code.
  void update_from(const Graph& graph) const;

 private:
  friend class Graph;
  using Handle::Handle;
};

}  // namespace culite
