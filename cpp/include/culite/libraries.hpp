#pragma once

#include <filesystem>

namespace culite {

/// Adds a Python site-packages folder to the places searched for NVIDIA's wheels. It has no effect
/// on a library that is open already.
void add_package_directory(const std::filesystem::path& site_packages);

}  // namespace culite
