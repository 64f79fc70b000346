#include <algorithm>
#include <reel/autograd.hpp>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/internal/targets.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/kernels/loss_functions.hpp>
#include <reel/kernels/losses.hpp>
#include <reel/losses/functions.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

/// The states that an alignment passes through: the labels, with blanks before, between and after.
struct States {
  /// [batch, 2 · length + 1], padded with blanks.
  Tensor classes;
  /// [batch, 1]: each sequence's last state.
  Tensor last;
};

States states_of(const Tensor& labels) {
  const int64_t batch = labels.shape(0);
  const int64_t length = labels.shape(1);
  States states{zeros({batch, 2 * length + 1}, DType::int32), zeros({batch, 1}, DType::int32)};
  const auto* label = labels.data<int32_t>();
  for (int64_t sample = 0; sample < batch; ++sample) {
    int32_t* classes = output_data<int32_t>(states.classes) + sample * (2 * length + 1);
    int32_t& last = output_data<int32_t>(states.last)[sample];
    for (int64_t i = 0; i < length; ++i, ++label) {
      if (*label == 0) continue;
      classes[last + 1] = *label;
      last += 2;
    }
  }
  return states;
}

struct Alignments {
  static constexpr std::string_view name = "ctc";
  static constexpr Parameter inputs[] = {{"log_probabilities", dtypes::floats}};
  static constexpr Saves saves = Saves::inputs;
  States states;
  /// Undefined, or contiguous flags of [batch, time].
  Tensor counted;

  static Spec infer(const Tensor& logs) { return {logs.shape()[0], logs.dtype()}; }
  void forward(const Tensor& logs, Tensor& out) const { run(packed(logs), out, {}, {}); }
  void backward(Backward& pass) const {
    const Tensor& logs = pass.input();
    const Tensor upstream = pass.take_upstream();
    if (is_recording()) {
      GradientTape tape;
      tape.watch(logs);
      return pass.give(0, tape.gradient(composed(logs), logs,
                                        {.output_gradients = upstream,
                                         .unconnected_gradients = Unconnected::zero}));
    }
    Tensor gradient = zeros_like(logs);
    run(packed(logs), Tensor::uninitialized(upstream.shape(), logs.dtype()), packed(upstream),
        gradient);
    pass.give(0, std::move(gradient));
  }

  void run(const Tensor& logs, const Tensor& losses, const Tensor& upstream,
           const Tensor& gradient) const {
    const int64_t steps = logs.shape(1);
    const int64_t classes = logs.shape(2);
    const int64_t width = states.classes.shape(1);
    with_float_type(logs.dtype(), [&]<class T>() {
      const auto run_samples = [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          launch(kernels::CtcSequence<T>{
              .loss = output_data<T>(losses) + i,
              .gradient =
                  gradient.defined() ? output_data<T>(gradient) + i * steps * classes : nullptr,
              .upstream = gradient.defined() ? upstream.data<T>()[i] : 0,
              .log_probabilities = logs.data<T>() + i * steps * classes,
              .counted = counted.defined() ? counted.data<bool>() + i * steps : nullptr,
              .states = states.classes.data<int32_t>() + i * width,
              .state_count = states.last.data<int32_t>()[i] + 1,
              .steps = steps,
              .classes = classes});
        }
      };
      constexpr int cost_per_state = 16;
      parallel_for(losses.size(), kernels::grain_for(steps * width * cost_per_state), run_samples);
    });
  }

  /// The kernel's forward recursion, written with ops, so that an outer tape can differentiate it.
  Tensor composed(const Tensor& logs) const {
    constexpr double impossible = -kernels::loss::huge;
    const Tensor& classes = states.classes;
    const auto moved = [&](const Tensor& x, int64_t places, Scalar filler) {
      const Tensor start = full({x.shape(0), places}, filler, x.dtype());
      return concatenate({start, x}, 1)(Slice{}, Slice{0, x.shape(1)});
    };
    const Tensor may_leap = classes != moved(classes, 2, 0);
    const auto arrivals = [&](const Tensor& from) {
      return logaddexp(logaddexp(from, moved(from, 1, impossible)),
                       where(may_leap, moved(from, 2, impossible), impossible));
    };
    const Tensor emissions = take_along_axis(logs, expand_dims(classes, 1), 2);
    Tensor reached = moved(full(classes.shape(), impossible, logs.dtype()), 1, 0);
    for (int64_t step = 0; step < logs.shape(1); ++step) {
      const Tensor next = arrivals(reached) + emissions(Slice{}, step);
      reached = counted.defined() ? where(counted(Slice{}, step, newaxis), next, reached) : next;
    }
    const Tensor total = squeeze(take_along_axis(arrivals(reached), states.last, 1), 1);
    return -maximum(total, impossible / 2);
  }
};

}  // namespace

Tensor ctc(const Tensor& y_true, const Tensor& y_pred, const Tensor& mask) {
  return with_context("ctc", [&] {
    require_defined(y_true, y_pred);
    if (y_true.rank() != 2 || y_pred.rank() != 3 || y_true.shape(0) != y_pred.shape(0) ||
        y_pred.shape(2) == 0) {
      fail<ShapeError>(
          "y_true is {} and y_pred is {}, but they must be [batch, length] and [batch, time, "
          "classes]",
          y_true.shape(), y_pred.shape());
    }
    Alignments op{states_of(class_ids(y_true, y_pred.shape(2))), {}};
    if (mask.defined()) {
      const Shape steps = y_pred.shape().without(2);
      op.counted = packed(broadcast_to(lined_up(mask, steps, "mask"), steps), DType::bool_);
    }
    return apply_op(op, log_softmax(guarded(computable(y_pred), {}, mask)));
  });
}

}  // namespace reel::losses
