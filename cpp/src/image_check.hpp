#pragma once

#include <string_view>

namespace culite::detail {

/// The driver is not told an image's size, and reads past the end of one that was cut short.
/// Throws ArgumentError if `code` is empty, or is shorter than its own header says.
void check_whole(std::string_view code);

bool is_lto_ir(std::string_view code);

}  // namespace culite::detail
