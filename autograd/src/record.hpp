// What a tape holds: a flat list of steps, each with its edges to the slots of tracked tensors.
#pragma once

#include <reel/autograd/tape.hpp>
#include <reel/internal/recording.hpp>

#include "slot_table.hpp"

namespace reel::detail {

/// One input or output of a recorded op.
struct Edge {
  Tensor saved;
  Slot slot = no_slot;
  /// False for an optional input that was left out.
  bool is_present = false;
  DType dtype = DType::float32;
  Shape shape;
};

struct Step {
  std::unique_ptr<Rule> rule;
  /// Its inputs, then its outputs, start here in `Record::edges`.
  size_t first_edge;
  int input_count;
  int output_count;
};

struct Record {
  std::vector<Step> steps;
  std::vector<Edge> edges;
  SlotTable slots;
  Slot slot_count = 0;
  Variables variables;

  /// The backward pass's working space, here so that it too is allocated once.
  std::vector<uint8_t> flags;
  Tensors gradients;

  std::span<Edge> inputs_of(const Step& step) {
    return {edges.data() + step.first_edge, static_cast<size_t>(step.input_count)};
  }
  std::span<Edge> outputs_of(const Step& step) {
    return {edges.data() + step.first_edge + step.input_count,
            static_cast<size_t>(step.output_count)};
  }
};

TapeGraph graph_of(Record& record);

/// Finds which of the recorded ops lie between `sources` and `targets`. Throws, having changed
/// nothing, if the arguments are at fault.
void plan_backward(Record& record, std::span<const Tensor> targets, std::span<const Source> sources,
                   const GradientOptions& options);

/// Runs that plan, and writes each source's gradient to `results`. With `consume`, frees what each
/// step saved as soon as it has been used.
void run_backward(Record& record, std::span<const Tensor> targets, std::span<const Source> sources,
                  const GradientOptions& options, bool consume, std::span<Tensor> results);

/// Runs the plan for one target and one source once for each element of a sample of the target,
/// where the first `batch_rank` axes count the samples.
Tensor run_jacobian(Record& record, const Tensor& target, const Source& source, int batch_rank);

}  // namespace reel::detail
