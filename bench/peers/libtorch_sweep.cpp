#include "libtorch_timed_op.hpp"

namespace bench {

namespace {

using Inputs = SweepInputs<Tensor>;

Inputs inputs_for(const SweepCase& test, int arity) {
  const std::vector<int64_t> shape{test.height, test.width};
  const auto below = [](int64_t limit, at::IntArrayRef sizes) {
    return at::randint(limit, sizes, at::kLong);
  };
  Inputs in{draw(test, shape),
            draw(test, shape),
            draw(test, shape) > 0.5,
            below(test.height, test.height),
            below(test.width, test.height),
            below(test.width, shape),
            draw(test, test.width),
            test.height,
            test.width};
  if (test.layout == SweepCase::transposed) in.x = draw(test, {test.width, test.height}).t();
  if (test.layout == SweepCase::broadcast && arity == 1)
    in.x = draw(test, test.width).expand(shape);
  if (test.layout == SweepCase::broadcast && arity == 2) in.y = draw(test, test.width);
  return in;
}

Step time_op(const Arguments& words) {
#define REEL_ROW(name, arity, ours, peer) \
  {#name, {arity, [](const Inputs& in) -> Tensor { return peer; }}},
  static const std::map<std::string, SweepOp<Tensor>> ops = {REEL_SWEEP(REEL_ROW)};
  const SweepCase test(words);
  const SweepOp<Tensor> op = ops.at(test.name);
  const Inputs in = inputs_for(test, op.arity);
  return timed_op(test, op.arity == 1 ? std::vector{in.x} : std::vector{in.x, in.y},
                  [op, in] { return op.run(in); });
}

}  // namespace

Kinds sweep_kinds() { return {{"op", time_op}}; }

}  // namespace bench
