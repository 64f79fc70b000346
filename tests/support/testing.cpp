#include "testing.hpp"

#include <cmath>
#include <cstdlib>
#include <random>
#include <reel/fmt.hpp>

namespace reel::testing {

std::string difference(const Tensor& actual, const Tensor& expected, double rtol, double atol) {
  if (actual.spec() != expected.spec()) {
    return fmt::format("got {} {}, expected {} {}", actual.dtype(), actual.shape(),
                       expected.dtype(), expected.shape());
  }
  const auto got = actual.to_vector<double>();
  const auto wanted = expected.to_vector<double>();
  double largest = 0;
  for (const double value : wanted) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    if (std::abs(got[i] - wanted[i]) <= atol + rtol * largest) continue;
    return fmt::format("element {} of {} is {}, expected {}", i, actual.shape(), got[i], wanted[i]);
  }
  return "";
}

std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

Tensor sample(const Shape& shape, uint64_t seed, DType dtype) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(shape.product());
  for (double& value : values) value = normal(engine);
  Tensor result = Tensor::uninitialized(shape, dtype);
  wrap(values, shape).copy_to(result.mutable_raw_data(), dtype);
  return result;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "reel-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw FileError("cannot create " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace reel::testing
