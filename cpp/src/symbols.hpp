#pragma once

#include <mutex>
#include <string>

#include "culite/image.hpp"
#include "culite/parameter.hpp"
#include "ptx.hpp"

namespace culite::detail {

/// The C++ name that a symbol stands for, or else the symbol.
std::string readable(const std::string& symbol);

/// What an image tells about its kernels that the driver does not.
class Symbols {
 public:
  explicit Symbols(const Image& image);

  /// The symbol that `name` stands for. Throws ArgumentError where it names several kernels.
  [[nodiscard]] std::string symbol_of(const std::string& name) const;

  /// Fills in the kinds of the parameters of `symbol`, whose sizes came from the driver.
  void add_kinds(const std::string& symbol, Signature& signature) const;

  /// For the message of a failed look-up.
  [[nodiscard]] std::string describe_missing(const std::string& name) const;

 private:
  /// Read at the first look-up, which keeps loading as quick as the driver's.
  const PtxKernels& kernels() const;

  mutable std::mutex mutex_;
  mutable std::string ptx_;
  mutable PtxKernels kernels_;
  mutable std::map<std::string, std::string> signatures_;
  std::map<std::string, std::string> expressions_;
};

}  // namespace culite::detail
