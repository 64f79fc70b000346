#include "timed_op.hpp"

namespace bench {

namespace {

using namespace reel;
using Inputs = SweepInputs<Tensor>;

Inputs inputs_for(const SweepCase& test, int arity) {
  const Shape shape{test.height, test.width};
  const auto below = [](int64_t limit, const Shape& sizes) {
    return random::randint(sizes, 0, limit, {DType::int64});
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
  if (test.layout == SweepCase::transposed) in.x = transpose(draw(test, {test.width, test.height}));
  if (test.layout == SweepCase::broadcast && arity == 1)
    in.x = broadcast_to(draw(test, test.width), shape);
  if (test.layout == SweepCase::broadcast && arity == 2) in.y = draw(test, test.width);
  return in;
}

Step time_op(const Arguments& words) {
#define REEL_ROW(name, arity, ours, peer) {#name, {arity, [](const Inputs& in) { return ours; }}},
  static const std::map<std::string, SweepOp<Tensor>> ops = {REEL_SWEEP(REEL_ROW)};
  const SweepCase test(words);
  if (!ops.contains(test.name)) throw std::invalid_argument("bench/sweep.hpp has no such op");
  const SweepOp<Tensor> op = ops.at(test.name);
  const Inputs in = inputs_for(test, op.arity);
  return timed_op(test, op.arity == 1 ? Tensors{in.x} : Tensors{in.x, in.y},
                  [op, in] { return op.run(in); });
}

}  // namespace

Kinds sweep_kinds() { return {{"op", time_op}}; }

}  // namespace bench
