// What the test suites share.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <reel/ops.hpp>
#include <string>

namespace reel::testing {

/// Why `actual` is not `expected`, or "" if it is. Shapes and dtypes must be equal, non-finite
/// elements the same, and the rest within atol + rtol × the largest finite expected magnitude.
std::string difference(const Tensor& actual, const Tensor& expected, double rtol = 1e-5,
                       double atol = 0);

/// The message of the reel::Error that `body` throws, or "(no error)".
std::string error_of(const std::function<void()>& body);

/// Standard normal values that depend only on `seed`, and on none of reel's kernels.
Tensor sample(const Shape& shape, uint64_t seed, DType dtype = DType::float32);

/// Sets the number of threads for one scope.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_num_threads(count); }
  ~ThreadCount() { set_num_threads(before_); }

 private:
  int before_ = num_threads();
};

/// A new empty folder, removed with all in it at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace reel::testing

/// CHECK_CLOSE(actual, expected[, rtol[, atol]]): see `difference`.
#define CHECK_CLOSE(...) CHECK(::reel::testing::difference(__VA_ARGS__) == std::string())
/// Checks that two tensors have the same shape, dtype and values.
#define CHECK_SAME(...) CHECK_CLOSE(__VA_ARGS__, 0)
/// Checks that the statement throws a reel::Error whose message contains `words`.
#define CHECK_ERROR(words, ...)                                                  \
  do {                                                                           \
    const std::string message = ::reel::testing::error_of([&] { __VA_ARGS__; }); \
    CHECK_MESSAGE(message.contains(words), "got: ", message);                    \
  } while (false)
