#pragma once

// IWYU pragma: begin_exports
#include "culite/buffer.hpp"
#include "culite/compile.hpp"
#include "culite/context.hpp"
#include "culite/context_scope.hpp"
#include "culite/device.hpp"
#include "culite/error.hpp"
#include "culite/event.hpp"
#include "culite/graph.hpp"
#include "culite/green_context.hpp"
#include "culite/kernel.hpp"
#include "culite/libraries.hpp"
#include "culite/link.hpp"
#include "culite/memory_pool.hpp"
#include "culite/module.hpp"
#include "culite/pointer.hpp"
#include "culite/primary_context.hpp"
#include "culite/stream.hpp"
#include "culite/tensor_map.hpp"
#include "culite/virtual_memory.hpp"
// IWYU pragma: end_exports
