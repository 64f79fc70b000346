#include "first_call.hpp"

#include <pthread.h>

#include <new>
#include <reel/internal/fail.hpp>
#include <unordered_set>

#include "layer_state.hpp"

namespace reel::detail {

namespace {

/// What a layer had before it was built.
struct Entry {
  Layer layer;
  size_t members;
  size_t sublayers;
};

std::recursive_mutex& building() {
  static std::recursive_mutex mutex;
  // A fork waits for a build on another thread. The child is not the owner, so it cannot unlock.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { new (&mutex) std::recursive_mutex; });
  return mutex;
}

/// The layers that the outermost first call has built so far. `building` guards it.
std::vector<Entry>& journal() {
  static std::vector<Entry> entries;
  return entries;
}

/// Weights that the model does not know of would silently be neither trained nor saved.
void refuse_strays(const Layer& root) {
  std::unordered_set<const LayerState*> known;
  for_each_layer(root, [&](const LayerState& layer, const std::string&) { known.insert(&layer); });
  for (const Entry& entry : journal()) {
    if (known.contains(&LayerState::of(entry.layer)) || entry.layer.weights().empty()) continue;
    fail<ValueError>(
        "the layer \"{}\" made weights during this call, but is no part of the model, so they "
        "would not be trained; construct it once, and pass it to add_layer",
        entry.layer.name());
  }
}

}  // namespace

void refuse_rank(const LayerTraits& traits, const Shape& shape) {
  const bool too_few = shape.rank() < traits.min_rank;
  fail<ShapeError>("the input has shape {}, but must have {}{} axes, counting the batch",
                   shape_text(shape),
                   traits.min_rank == traits.max_rank ? "" : (too_few ? "at least " : "at most "),
                   too_few ? traits.min_rank : traits.max_rank);
}

FirstCall::FirstCall(const Layer& layer, std::span<const Tensor> inputs)
    : lock_(building()), layer_(layer), inputs_(inputs), first_entry_(journal().size()) {}

void FirstCall::make_weights() {
  LayerState& state = LayerState::of(layer_);
  if (state.has_weights) return;
  journal().push_back({layer_, state.members.size(), state.sublayers.size()});
  owns_build_ = state.has_weights = true;
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs_) {
    shapes.push_back(input.shape());
    state.input_specs.push_back(input.spec());
  }
  check_rank(state.traits, shapes[0]);
  LayerState::object_of(layer_).build_many(shapes);
}

void FirstCall::finish() {
  if (owns_build_) {
    if (first_entry_ == 0) refuse_strays(layer_);
    label_variables(layer_, layer_.name());
    LayerState::of(layer_).built = true;
  }
  finished_ = true;
}

FirstCall::~FirstCall() {
  for (; !finished_ && journal().size() > first_entry_; journal().pop_back()) {
    const Entry& entry = journal().back();
    LayerState& state = LayerState::of(entry.layer);
    state.built = state.has_weights = false;
    state.members.resize(entry.members);
    state.sublayers.resize(entry.sublayers);
    state.fixed_sizes.clear();
    state.input_specs.clear();
    note_revision();
  }
  if (first_entry_ == 0) journal().clear();
}

}  // namespace reel::detail
