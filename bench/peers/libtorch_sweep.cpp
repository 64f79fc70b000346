#include "../sweep.hpp"
#include "libtorch.hpp"

namespace bench {

namespace {

using Inputs = SweepInputs<Tensor>;

Inputs inputs_for(const SweepCase& test, int arity) {
  const std::vector<int64_t> shape{test.height, test.width};
  const auto draw = [&](at::IntArrayRef sizes) {
    return at::empty(sizes, test.is_double ? at::kDouble : at::kFloat).uniform_(0.1, 0.9);
  };
  const auto below = [](int64_t limit, at::IntArrayRef sizes) {
    return at::randint(limit, sizes, at::kLong);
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
  if (test.layout == SweepCase::transposed) in.x = draw({test.width, test.height}).t();
  if (test.layout == SweepCase::broadcast && arity == 1) in.x = draw(test.width).expand(shape);
  if (test.layout == SweepCase::broadcast && arity == 2) in.y = draw(test.width);
  return in;
}

Step time_op(const Arguments& words) {
#define REEL_ROW(name, arity, ours, peer) \
  {#name, {arity, [](const Inputs& in) -> Tensor { return peer; }}},
  static const std::map<std::string, SweepOp<Tensor>> ops = {REEL_SWEEP(REEL_ROW)};
  const SweepCase test(words);
  const SweepOp<Tensor> op = ops.at(test.name);
  const Inputs in = inputs_for(test, op.arity);
  if (!test.has_backward) return [op, in] { op.run(in); };
  const auto sources = op.arity == 1 ? std::vector{in.x} : std::vector{in.x, in.y};
  for (const Tensor& source : sources) source.requires_grad_();
  return [op, in, sources, upstream = op.run(in).detach()] {
    torch::autograd::grad({op.run(in)}, sources, {upstream});
  };
}

}  // namespace

Kinds sweep_kinds() { return {{"op", time_op}}; }

}  // namespace bench
