#include "capture.hpp"

#include <algorithm>
#include <utility>

#include "api.hpp"

namespace null_driver {
namespace {

thread_local constinit CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
cuuint64_t captures_begun = 0;
int captures_open = 0;

CUstreamCaptureStatus status_of(const Stream& stream) {
  if (!stream.capture) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

bool forbids_unsafe_calls(const Capture& capture) {
  if (capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  return capture.thread == std::this_thread::get_id() ||
         (capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

void describe(const Stream& stream, CUstreamCaptureStatus& status, cuuint64_t* id, CUgraph* graph,
              const CUgraphNode** dependencies, std::size_t* count) {
  status = status_of(stream);
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  const auto& tail = stream.capture->tails[&stream];
  if (id != nullptr) *id = stream.capture->id;
  if (graph != nullptr) *graph = stream.capture->graph;
  if (dependencies != nullptr) *dependencies = tail.data();
  if (count != nullptr) *count = tail.size();
}

}  // namespace

Node& Capture::add(const Stream& stream, CUgraphNodeType type) {
  require(!invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (&stream != origin) unjoined.insert(&stream);
  Node& node = add_node(graph, type);
  node.after = std::exchange(tails[&stream], {get<Graph>(graph).nodes.back()});
  return node;
}

void Capture::join(Stream& stream, const Stream* source, const std::vector<CUgraphNode>& recorded) {
  require(!stream.capture || stream.capture.get() == this, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  stream.capture = shared_from_this();
  auto& tail = tails[&stream];
  for (CUgraphNode node : recorded) {
    if (std::find(tail.begin(), tail.end(), node) == tail.end()) tail.push_back(node);
  }
  if (unjoined.erase(source) != 0 && &stream != origin) unjoined.insert(&stream);
}

void refuse_during_capture(const Stream& stream) {
  if (!stream.capture) return;
  stream.capture->invalidated = true;
  throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
}

void refuse_during_capture(CUcontext context) {
  if (captures_open == 0) return;
  bool capturing = false;
  for (const Stream* stream : state().handles.all<Stream>()) {
    if (stream->capture && stream->context() == context) stream->capture->invalidated = capturing = true;
  }
  require(!capturing, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void check_unsafe_call() {
  if (captures_open == 0 || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const Stream* stream : state().handles.all<Stream>()) {
    if (stream->capture && forbids_unsafe_calls(*stream->capture)) refuse_during_capture(*stream);
  }
}

NULL_API(cuStreamBeginCapture, 10010, _v2, CUstream handle, CUstreamCaptureMode mode) {
  return serve([&] {
    Stream& stream = get_stream(handle);
    require(handle != nullptr && handle != CU_STREAM_LEGACY, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
    stream.capture = std::make_shared<Capture>();
    stream.capture->graph = state().handles.add(std::make_shared<Graph>(), nullptr);
    stream.capture->id = ++captures_begun;
    stream.capture->mode = mode;
    stream.capture->thread = std::this_thread::get_id();
    stream.capture->origin = &stream;
    ++captures_open;
  });
}

NULL_API(cuStreamEndCapture, 10000, , CUstream handle, CUgraph* graph) {
  return serve([&] {
    const Stream& origin = get_stream(handle);
    const auto capture = origin.capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    require(capture->origin == &origin, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    for (Stream* stream : state().handles.all<Stream>()) {
      if (stream->capture == capture) stream->capture.reset();
    }
    --captures_open;
    const bool whole = !capture->invalidated && capture->unjoined.empty();
    if (graph != nullptr) *graph = whole ? capture->graph : nullptr;
    if (graph == nullptr || !whole) destroy_graph(capture->graph);
    require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    require(whole, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  });
}

NULL_API(cuStreamIsCapturing, 10000, , CUstream stream, CUstreamCaptureStatus* status) {
  return serve([&] { deref(status) = status_of(get_stream(stream)); });
}

NULL_API(cuThreadExchangeStreamCaptureMode, 10010, , CUstreamCaptureMode* mode) {
  return serve([&] { std::swap(deref(mode), thread_mode); });
}

NULL_API(cuStreamGetCaptureInfo, 11030, _v2, CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
         CUgraph* graph, const CUgraphNode** dependencies, std::size_t* count) {
  return serve([&] { describe(get_stream(stream), deref(status), id, graph, dependencies, count); });
}

NULL_API(cuStreamGetCaptureInfo, 12030, _v3, CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
         CUgraph* graph, const CUgraphNode** dependencies, const CUgraphEdgeData** edges,
         std::size_t* count) {
  return serve([&] {
    const Stream& stream = get_stream(handle);
    describe(stream, deref(status), id, graph, dependencies, count);
    if (edges == nullptr || *status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    stream.capture->plain_edges.resize(stream.capture->tails[&stream].size());
    *edges = stream.capture->plain_edges.data();
  });
}

}  // namespace null_driver
