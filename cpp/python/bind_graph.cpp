// Adding a node keeps the GIL, which is what lets threads share a graph under construction.
#include "host_bytes.hpp"
#include "launcher.hpp"

namespace culite::python {

using namespace py::literals;

void bind_graph(py::module_& scope) {
  using After = Graph::After;
  const auto after = "after"_a = py::tuple();

  NativeClass<GraphNode>(scope, "Names a node for as long as its graph lives.")
      .property("handle", [](const GraphNode& self) { return as_integer(self.raw); })
      .identified_by([](const GraphNode& self) { return as_integer(self.raw); })
      .finish();

  NativeClass<Graph>(scope,
                     "Work with its dependencies. It keeps alive the kernels, arguments and callbacks in it.")
      .init([](const Context& context) { return Graph(context); }, "context"_a, Blocking())
      .property("handle", [](const Graph& self) { return as_integer(self.get()); })
      .def<"add_kernel">([](Graph& self, const BoundLauncher& bound,
                            const After& nodes) { return self.add_kernel(bound.launch, nodes); },
                         "launch"_a, after, "Add a launch that Launcher.bind made.")
      .def<"add_copy">(&Graph::add_copy, "destination"_a, "source"_a, after)
      .def<"add_fill">(
          [](Graph& self, const Buffer& buffer, const py::object& value, const After& nodes) {
            return self.add_fill_bytes(buffer, HostBytes{fill_pattern(value)}.bytes(), nodes);
          },
          "buffer"_a, "value"_a, after)
      .def<"add_callback">([](Graph& self, const py::function& function,
                              const After& nodes) { return self.add_callback(to_callback(function), nodes); },
                           "function"_a, after)
      .def<"add_graph">(&Graph::add_graph, "child"_a, after)
      .def<"add_empty">(&Graph::add_empty, after)
      .def<"nodes">(&Graph::nodes)
      .def<"instantiate">(&Graph::instantiate, Blocking())
      .closable()
      .finish();

  NativeClass<ExecutableGraph>(scope, "A graph that is ready to launch.")
      .property("handle", [](const ExecutableGraph& self) { return as_integer(self.get()); })
      .def<"launch">([](const ExecutableGraph& self, const Stream& stream) { self.launch(stream); },
                     "stream"_a, Blocking())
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
