#pragma once

// IWYU pragma: begin_exports
#include "culite/buffer.hpp"
#include "culite/compile.hpp"
#include "culite/context.hpp"
#include "culite/context_scope.hpp"
#include "culite/device.hpp"
#include "culite/error.hpp"
#include "culite/event.hpp"
#include "culite/kernel.hpp"
#include "culite/libraries.hpp"
#include "culite/module.hpp"
#include "culite/primary_context.hpp"
#include "culite/stream.hpp"
// IWYU pragma: end_exports
