#include <algorithm>
#include <reel/internal/fail.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/creation.hpp>
#include <reel/ops/reductions.hpp>

#include "context_notes.hpp"
#include "layer_state.hpp"
#include "runner.hpp"

namespace reel {

constinit thread_local CallContext* detail::current_context = nullptr;
constinit const CallOptions detail::no_call_options;

namespace {

template <class T>
T beside(const detail::PooledVector<detail::ContextNotes::Beside<T>>& notes, const Tensor& tensor) {
  const auto found = std::ranges::find_last_if(
      notes, [&](const auto& note) { return note.tensor_id == tensor.id(); });
  return found.empty() ? T() : found.front().value;
}

}  // namespace

void TensorPack::refuse_index(size_t index) const {
  fail<ValueError>("there is no tensor {} in a list of {}", index, size());
}

Tensor detail::to_tensor(const random::Generator& generator) {
  return tensor({static_cast<int64_t>(generator.seed), static_cast<int64_t>(generator.counter)});
}

random::Generator detail::to_generator(const Tensor& state) {
  if (state.shape() != Shape{2}) {
    fail<ShapeError>("a generator's state has shape [2], but got {}", state.shape());
  }
  const int64_t* words = state.data<int64_t>();
  return {static_cast<uint64_t>(words[0]), static_cast<uint64_t>(words[state.strides()[0]])};
}

CallContext::CallContext(const ContextOptions& options)
    : options_(options),
      arguments_(&detail::no_call_options),
      outer_(std::exchange(detail::current_context, this)) {
  detail::replay_hooks.surroundings = detail::LayerRunner::surroundings;
}

CallContext::~CallContext() {
  detail::current_context = outer_;
  delete notes_;
}

detail::ContextNotes& CallContext::notes() {
  if (notes_ == nullptr) notes_ = new detail::ContextNotes;
  return *notes_;
}

Tensor CallContext::mask(const Tensor& tensor) const {
  return notes_ == nullptr ? Tensor() : beside(notes_->masks, tensor);
}

void CallContext::set_mask(const Tensor& tensor, const Tensor& mask) {
  if (mask.defined()) notes().masks.push_back({tensor.id(), cast(mask, DType::bool_)});
}

Logits CallContext::logits(const Tensor& probabilities) const {
  return notes_ == nullptr ? Logits() : beside(notes_->logits, probabilities);
}

void CallContext::set_logits(const Tensor& probabilities, Logits logits) {
  if (keeps_logits()) notes().logits.push_back({probabilities.id(), std::move(logits)});
}

void CallContext::add_loss(const Tensor& loss) {
  notes().losses.push_back(loss.rank() == 0 ? loss : sum(loss));
}

std::span<const Tensor> CallContext::losses() const {
  return notes_ == nullptr ? std::span<const Tensor>() : notes_->losses;
}

void CallContext::update(const Variable& variable, const Tensor& value) {
  if (tracing_) return;
  if (value.shape() != variable.shape()) {
    fail<ShapeError>("cannot update \"{}\" of shape {} with shape {}", variable.name(),
                     variable.shape(), value.shape());
  }
  detail::note_state(variable);
  notes().updates.push_back({variable, cast(value.detached(), variable.dtype())});
}

Tensor CallContext::updated(const Variable& variable) const {
  detail::note_state(variable);
  if (notes_ == nullptr) return variable.constant();
  const auto latest = std::ranges::find_last_if(
      notes_->updates, [&](const auto& update) { return update.variable.id() == variable.id(); });
  return latest.empty() ? variable.constant() : latest.front().value;
}

random::Generator CallContext::draw(const Variable& generator) {
  random::Generator state = detail::to_generator(updated(generator));
  const random::Generator drawn = state.split();
  update(generator, detail::to_tensor(state));
  return drawn;
}

void CallContext::commit() {
  if (notes_ == nullptr) return;
  for (const auto& update : notes_->updates) update.variable.assign(update.value);
  notes_->updates.clear();
}

}  // namespace reel
