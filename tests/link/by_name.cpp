#include <reel/ops.hpp>

int main() {
  const reel::Tensors inputs = {reel::zeros(3)};
  return reel::schema("sum").call(reel::schema("exp").call(inputs))[0].item<int>() == 3 ? 0 : 1;
}
