#include <reel/ops.hpp>

int main() { return reel::sum(reel::exp(reel::zeros(3))).item<int>() == 3 ? 0 : 1; }
