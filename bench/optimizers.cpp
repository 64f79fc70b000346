// optimizer:NAME,sizes is one step on one variable of that shape.
#include <reel/ops.hpp>
#include <reel/optimizers.hpp>

#include "harness.hpp"

namespace bench {

namespace {

using namespace reel;

Step time_optimizer(const Arguments& arguments) {
  const Shape shape(arguments.sizes(1));
  return [optimizer = Optimizer(arguments.word(0)), gradients = Tensors{random::normal(shape)},
          variables = Variables{Variable(random::normal(shape))}] {
    optimizer.apply(gradients, variables);
  };
}

}  // namespace

Kinds optimizer_kinds() { return {{"optimizer", time_optimizer}}; }

}  // namespace bench
