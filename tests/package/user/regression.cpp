#include <reel/reel.hpp>

#if defined(FMT_VERSION) || defined(XSIMD_VERSION_MAJOR) || defined(XTENSOR_VERSION_MAJOR) || \
    defined(NLOHMANN_JSON_VERSION_MAJOR)
#error "<reel/reel.hpp> must not bring in another library's headers"
#endif

int main() {
  using namespace reel;
  const Tensor x = linspace(-1, 1);
  const Variable slope(zeros({}));
  optimizers::SGD sgd({.learning_rate = 1});
  for (int step = 0; step < 50; ++step) {
    GradientTape tape;
    sgd.apply(tape.gradient(mean(square(slope * x - 3 * x)), {slope}), {slope});
  }
  return abs(slope - 3).item<float>() < 1e-4F ? 0 : 1;
}
