// Adding a node is Exclusive, which is what lets threads share a graph under construction.
#include "arrays/operands.hpp"
#include "culite/detail/stall.hpp"
#include "launch/launcher.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

PyObject* update_arguments(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count < 2 || Py_TYPE(args[0]) != Native<GraphNode>::type ||
        Py_TYPE(args[1]) != Native<Launcher>::type) {
      throw ArgumentError("update_arguments() takes a node, a launcher, and then the kernel's arguments");
    }
    InUse<ExecutableGraph> use;
    const ExecutableGraph& executable = use.hold(self);
    const Launcher& launcher = Native<Launcher>::value(args[1]);
    const LaunchPlan& plan = launcher.plan();
    auto* const packed = static_cast<std::byte*>(__builtin_alloca(plan.packer.capacity()));
    const auto owners = plan.packer.pack_and_keep({args + 2, static_cast<std::size_t>(count - 2)}, packed);
    without_gil([&] {
      executable.update_packed(Native<GraphNode>::value(args[0]), plan.function, launcher.config,
                               {packed, plan.packer.bytes()}, owners);
    });
    Py_RETURN_NONE;
  });
}

GraphNode add_copy(Graph& self, const py::object& destination, const py::object& source,
                   const Graph::After& after) {
  const Copy copy = gpu_copy(destination, source);
  const ExclusiveLock lock;
  return self.add_copy(copy.destination, copy.source, after);
}

GraphNode add_fill(Graph& self, const py::object& buffer, const py::object& value,
                   const Graph::After& after) {
  const GpuOperand target{buffer, "the target of the fill", true};
  const FillPattern pattern{value};
  pattern.check_against(target);
  const ExclusiveLock lock;
  return self.add_fill_bytes(target.buffer(), pattern.bytes(), after);
}

void update_copy(const ExecutableGraph& self, GraphNode node, const py::object& destination,
                 const py::object& source) {
  const Copy copy = gpu_copy(destination, source);
  without_gil([&] { self.update_copy(node, copy.destination, copy.source); });
}

void update_fill(const ExecutableGraph& self, GraphNode node, const py::object& buffer,
                 const py::object& value) {
  const GpuOperand target{buffer, "the target of the fill", true};
  const FillPattern pattern{value};
  pattern.check_against(target);
  without_gil([&] { self.update_fill_bytes(node, target.buffer(), pattern.bytes()); });
}

GraphNode add_host_node(Graph& self, const py::function& function, const Graph::After& after) {
  // Only the first stall can wait for the GPU, so the callback's own then needs no release of the GIL.
  std::optional<detail::Stall> first;
  without_gil([&] { first.emplace(); });
  return self.add_callback(to_callback(function), after);
}

void update_callback(const ExecutableGraph& self, GraphNode node, const py::function& function) {
  without_gil([&, callback = to_callback(function)] { self.update_callback(node, callback); });
}

}  // namespace

void bind_graph(py::module_& scope) {
  using After = Graph::After;
  const auto after = "after"_a = py::tuple();

  NativeClass<GraphNode>(scope, "Names a node for as long as its graph lives.")
      .property("handle", [](const GraphNode& self) { return as_integer(self.raw); })
      .identified_by([](const GraphNode& self) { return as_integer(self.raw); })
      .finish();

  NativeClass<Condition>(scope, "A number that decides what one conditional node does.")
      .property("handle", &Condition::raw,
                "For a kernel of the graph, which passes it to cudaGraphSetConditional.")
      .finish();

  NativeClass<ConditionalNode>(scope,
                               "A node that decides on the GPU which of its bodies runs, and how often.")
      .property("node", &ConditionalNode::node)
      .property("bodies", &ConditionalNode::bodies,
                "Graphs that start empty, and take any node but a callback.")
      .finish();

  NativeClass<Graph>(scope,
                     "Work with its dependencies. It keeps alive the kernels, arguments and callbacks in it.")
      .init([](const Context& context) { return Graph(context); }, "context"_a, Blocking())
      .property("handle", [](const Graph& self) { return as_integer(self.get()); })
      .def<"add_kernel">([](Graph& self, const BoundLauncher& bound,
                            const After& nodes) { return self.add_kernel(bound.launch, nodes); },
                         "launch"_a, after, Exclusive(), "Add a launch that Launcher.bind made.")
      .def<"add_copy">(add_copy, "destination"_a, "source"_a, after)
      .def<"add_fill">(add_fill, "buffer"_a, "value"_a, after)
      .def<"add_callback">(add_host_node, "function"_a, after, Exclusive())
      .def<"add_graph">(&Graph::add_graph, "child"_a, after, Exclusive())
      .def<"add_empty">(&Graph::add_empty, after, Exclusive())
      .def<"condition">(&Graph::condition, "initial"_a = 0, Exclusive(),
                        "Make the condition of one node. It is `initial` at the start of each launch.")
      .def<"add_if">(&Graph::add_if, "condition"_a, after, Exclusive(),
                     "Run one body if the condition is not 0.")
      .def<"add_if_else">(&Graph::add_if_else, "condition"_a, after, Exclusive(),
                          "Run the first body if the condition is not 0, and else the second.")
      .def<"add_while">(&Graph::add_while, "condition"_a, after, Exclusive(),
                        "Run one body again and again while the condition is not 0.")
      .def<"add_switch">(&Graph::add_switch, "condition"_a, "cases"_a, after, Exclusive(),
                         "Run the body whose index is the condition, or none.")
      .def<"nodes">(&Graph::nodes, Exclusive())
      .def<"instantiate">(&Graph::instantiate, Blocking())
      .closable()
      .finish();

  static std::array<PyMethodDef, 2> written{{
      {"update_arguments", fastcall(update_arguments), METH_FASTCALL,
       "The same as update(node, launcher.bind(*arguments)), and quicker."},
  }};
  NativeClass<ExecutableGraph>(scope, "A graph that is ready to launch.", written.data())
      .property("handle", [](const ExecutableGraph& self) { return as_integer(self.get()); })
      .def<"launch">([](const ExecutableGraph& self, const Stream& stream) { self.launch(stream); },
                     "stream"_a, Blocking())
      .def<"upload">(&ExecutableGraph::upload, "stream"_a, Blocking(),
                     "Send the graph to the device without running it, for a quicker first launch.")
      .def<"update_copy">(update_copy, "node"_a, "destination"_a, "source"_a)
      .def<"update_fill">(update_fill, "node"_a, "buffer"_a, "value"_a)
      .def<"update_callback">(update_callback, "node"_a, "function"_a)
      .def<"update_graph">(&ExecutableGraph::update_graph, "node"_a, "child"_a, Blocking())
      .def<"set_enabled">(&ExecutableGraph::set_enabled, "node"_a, "enabled"_a, Blocking(),
                          "Say whether later launches run a kernel, copy or fill.")
      .def<"enabled">(&ExecutableGraph::enabled, "node"_a, Blocking())
      .def<"update">([](const ExecutableGraph& self, GraphNode node,
                        const BoundLauncher& bound) { self.update(node, bound.launch); },
                     "node"_a, "launch"_a, Blocking(),
                     "Give a kernel node other arguments, or another grid, for later launches.")
      .def<"update_from">([](const ExecutableGraph& self, const Graph& graph) { self.update_from(graph); },
                          "graph"_a, Blocking(), "Take all parameters from a graph of the same shape.")
      .closable()
      .finish();
}

}  // namespace culite::python
