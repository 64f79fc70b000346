#include "sweep.hpp"

#include <reel/autograd.hpp>

namespace bench {

namespace {

using namespace reel;
using Inputs = SweepInputs<Tensor>;

Inputs inputs_for(const SweepCase& test, int arity) {
  const Shape shape{test.height, test.width};
  const auto draw = [&](const Shape& sizes) {
    return random::uniform(sizes, {0.1, 0.9, test.is_double ? DType::float64 : DType::float32});
  };
  const auto below = [](int64_t limit, const Shape& sizes) {
    return random::randint(sizes, 0, limit, {DType::int64});
  };
  Inputs in{draw(shape),
            draw(shape),
            draw(shape) > 0.5,
            below(test.height, test.height),
            below(test.width, test.height),
            below(test.width, shape),
            draw(test.width),
            test.height,
            test.width};
  if (test.layout == SweepCase::transposed) in.x = transpose(draw({test.width, test.height}));
  if (test.layout == SweepCase::broadcast && arity == 1)
    in.x = broadcast_to(draw(test.width), shape);
  if (test.layout == SweepCase::broadcast && arity == 2) in.y = draw(test.width);
  return in;
}

Step time_op(const Arguments& words) {
#define REEL_ROW(name, arity, ours, peer) {#name, {arity, [](const Inputs& in) { return ours; }}},
  static const std::map<std::string, SweepOp<Tensor>> ops = {REEL_SWEEP(REEL_ROW)};
  const SweepCase test(words);
  if (!ops.contains(test.name)) throw std::invalid_argument("bench/sweep.hpp has no such op");
  const SweepOp<Tensor> op = ops.at(test.name);
  const Inputs in = inputs_for(test, op.arity);
  if (!test.has_backward) return [op, in] { op.run(in); };
  return [op, in, sources = op.arity == 1 ? Tensors{in.x} : Tensors{in.x, in.y},
          options = GradientOptions{.output_gradients = op.run(in)}] {
    GradientTape tape;
    for (const Tensor& source : sources) tape.watch(source);
    tape.gradient(op.run(in), sources, options);
  };
}

}  // namespace

Kinds sweep_kinds() { return {{"op", time_op}}; }

}  // namespace bench
