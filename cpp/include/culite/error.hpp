#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace culite {

/// Base of everything culite throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A driver call returned a failure.
class DriverError : public Error {
 public:
  DriverError(CUresult status, const std::string& message) : Error(message), status_(status) {}
  [[nodiscard]] CUresult status() const noexcept { return status_; }

 private:
  CUresult status_;
};

/// Compiling or linking failed. The message ends with the log.
class CompileError : public Error {
 public:
  CompileError(const std::string& summary, std::string log)
      : Error(log.empty() ? summary : summary + "\n" + log), log_(std::move(log)) {}
  [[nodiscard]] const std::string& log() const noexcept { return log_; }

 private:
  std::string log_;
};

/// The driver or another NVIDIA library is missing, or is too old for the call.
class LibraryError : public Error {
 public:
  using Error::Error;
};

/// An argument was refused before it reached the driver.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A number does not fit the kernel parameter that it was given for.
class ArgumentRangeError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// An object was used after close() or after being moved from.
class ClosedError : public Error {
 public:
  using Error::Error;
};

/// CUDA was used in a process that was forked after CUDA had started.
class ForkError : public Error {
 public:
  using Error::Error;
};

/// Receives the failures of destructors and host callbacks, which cannot throw. The default prints to stderr.
using ReleaseErrorHandler = void (*)(const std::exception&) noexcept;

/// Installs a handler and returns the previous one.
ReleaseErrorHandler set_release_error_handler(ReleaseErrorHandler handler) noexcept;

}  // namespace culite
