#include "runner.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/views.hpp>

#include "context_notes.hpp"
#include "first_call.hpp"
#include "layer_state.hpp"

namespace reel {

using detail::LayerRunner;
using detail::LayerState;
using TensorSpan = std::span<const Tensor>;

namespace {

constinit thread_local const detail::LayerObserver* current_observer = nullptr;

/// Gives a variable another value until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Override() { variable_ = before_; }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  T& variable_;
  T before_;
};

void check_input(const LayerState& layer, const Shape& shape) {
  detail::check_rank(layer.traits, shape);
  for (const LayerState::FixedSize& fixed : layer.fixed_sizes) {
    if (fixed.axis >= shape.rank() || -fixed.axis > shape.rank() ||
        shape[fixed.axis] != fixed.size) {
      fail<ShapeError>("the input has shape {}, but the layer was built for size {} along axis {}",
                       shape, fixed.size, fixed.axis);
    }
  }
}

/// Returns `body()`, after building the layer if need be. Any error names the layer.
template <class Body>
auto with_weights(const Layer& layer, TensorSpan inputs, const Body& body) {
  const LayerState& state = LayerState::of(layer);
  return with_context(state.options.name, [&] {
    if (inputs.empty()) fail<ValueError>("was called with no input");
    if (state.built.load(std::memory_order_acquire)) return body();
    detail::FirstCall first_call(layer, inputs);
    first_call.make_weights();
    auto result = body();
    first_call.finish();
    return result;
  });
}

bool is_placeholder(const Tensor& tensor) { return tensor.defined() && tensor.is_placeholder(); }

bool has_placeholder(TensorSpan inputs, const CallOptions& options) {
  const auto any = [](const auto& list) { return std::ranges::any_of(list, is_placeholder); };
  return any(inputs) || any(options.mask) || any(options.initial_state) ||
         is_placeholder(options.attention_mask);
}

bool needs_cast(const LayerState& layer, const Tensor& input) {
  return input.dtype() != layer.options.dtype &&
         (layer.traits.cast == LayerTraits::Cast::all ||
          (layer.traits.cast == LayerTraits::Cast::floats && is_float(input.dtype())));
}

/// The inputs as the layer's class sees them, with their masks beside them.
TensorPack prepared(const LayerState& layer, TensorSpan inputs, const TensorPack& masks,
                    CallContext& context) {
  if (masks.size() > inputs.size()) {
    fail<ValueError>("got {} masks for {} inputs", masks.size(), inputs.size());
  }
  TensorPack result(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& x = result.begin()[i];
    const bool has_own_mask = i < masks.size() && masks[i].defined();
    const Tensor mask = has_own_mask ? masks[i] : context.mask(x);
    // Values made from a stand-in size mean nothing, and may be out of range.
    if (context.is_tracing() && !x.is_placeholder()) x = Tensor::placeholder(x.spec());
    if (needs_cast(layer, x)) x = cast(x, layer.options.dtype);
    // A view has an id of its own, so that other users of the input do not see this mask.
    if (has_own_mask) x = reshape(x, x.shape());
    if (x.id() != inputs[i].id()) context.set_mask(x, mask);
  }
  return result;
}

void add_activity_losses(const Regularizer& regularizer, const TensorPack& outputs,
                         CallContext& context) {
  for (const Tensor& output : outputs) {
    const int64_t batch = output.rank() == 0 ? 1 : std::max<int64_t>(output.shape(0), 1);
    context.add_loss(regularizer(output) / batch);
  }
}

Tensors arguments_of(TensorSpan inputs, const CallOptions& options) {
  Tensors arguments(inputs.begin(), inputs.end());
  arguments.append_range(options.mask);
  arguments.append_range(options.initial_state);
  arguments.push_back(options.attention_mask);
  return arguments;
}

Tensor only_result(const Layer& layer, TensorPack&& outputs) {
  if (outputs.size() != 1) {
    fail<ValueError>("{}: gives {} results, so call its outputs() in place of ()", layer.name(),
                     outputs.size());
  }
  return std::move(*outputs.begin());
}

}  // namespace

TensorPack LayerRunner::invoke(const Layer& layer, TensorSpan inputs, const CallOptions& options,
                               CallContext& context) {
  const LayerBase& object = LayerState::object_of(layer);
  const LayerState& state = LayerState::of(object);
  check_input(state, inputs[0].shape());

  TensorPack converted;
  if (context.tracing_ || !options.mask.empty() ||
      std::ranges::any_of(inputs, [&](const Tensor& input) { return needs_cast(state, input); })) {
    converted = prepared(state, inputs, options.mask, context);
    inputs = LayerInputs(converted);
  }
  const Override arguments(context.arguments_, &options);
  const Override training(context.options_.training,
                          !context.tracing_ && options.training.value_or(context.training()));

  TensorPack outputs = object.call_many(inputs, context);
  if (outputs.empty()) fail<ValueError>("gave no result");
  if (context.notes_ != nullptr && state.traits.supports_masking &&
      !context.mask(outputs[0]).defined()) {
    context.set_mask(outputs[0], context.mask(inputs[0]));
  }
  if (state.options.activity_regularizer.defined()) {
    add_activity_losses(state.options.activity_regularizer, outputs, context);
  }
  if (context.tracing_ && current_observer != nullptr) (*current_observer)(layer, outputs);
  return outputs;
}

TensorPack LayerRunner::run_within(const Layer& layer, TensorSpan inputs,
                                   const CallOptions& options, CallContext& context) {
  return with_weights(layer, inputs, [&] { return invoke(layer, inputs, options, context); });
}

TensorPack LayerRunner::run_outermost(const Layer& layer, TensorSpan inputs,
                                      const CallOptions& options, CallContext& context) {
  const Override within_layer(context.within_layer_, true);
  const size_t updates = context.notes_ == nullptr ? 0 : context.notes_->updates.size();
  const size_t losses = context.losses().size();
  try {
    TensorPack outputs = run_within(layer, inputs, options, context);
    if (!context.options_.defer_updates) context.commit();
    return outputs;
  } catch (...) {
    context.notes().updates.resize(std::min(updates, context.notes().updates.size()));
    context.notes().losses.resize(losses);
    throw;
  }
}

TensorPack LayerRunner::run(const Layer& layer, TensorSpan inputs, const CallOptions& options) {
  CallContext* const context = detail::current_context;
  if ((context == nullptr || !context->tracing_) && has_placeholder(inputs, options)) {
    return trace(layer, inputs, options);
  }
  if (context == nullptr) {
    CallContext own;
    return run_outermost(layer, inputs, options, own);
  }
  return context->within_layer_ ? run_within(layer, inputs, options, *context)
                                : run_outermost(layer, inputs, options, *context);
}

Tensors LayerRunner::trace(const Layer& layer, TensorSpan inputs, const CallOptions& options) {
  const auto call = std::make_shared<detail::LayerCall>(layer, inputs, options);
  const auto run_on_stand_ins = [&](TensorSpan arguments) {
    CallContext context;
    context.tracing_ = true;
    return call->run(arguments);
  };
  call->output_specs =
      with_weights(layer, inputs, [&] { return infer_specs(run_on_stand_ins, call->inputs()); });
  return outputs_of(call, call->output_specs);
}

void LayerRunner::observe(const Layer& layer, TensorSpan inputs, const LayerObserver& observer) {
  const Override watch(current_observer, &observer);
  CallContext context;
  context.tracing_ = true;
  run(layer, inputs, no_call_options);
}

detail::LayerCall::LayerCall(Layer layer, TensorSpan inputs, const CallOptions& options)
    : Call(arguments_of(inputs, options)),
      layer_(std::move(layer)),
      input_count_(inputs.size()),
      mask_count_(options.mask.size()),
      settings_{.training = options.training,
                .return_attention_scores = options.return_attention_scores,
                .use_causal_mask = options.use_causal_mask,
                .skip_masked_steps = options.skip_masked_steps},
      has_tensor_options_(!options.mask.empty() || !options.initial_state.empty() ||
                          options.attention_mask.defined()) {}

TensorPack detail::LayerCall::apply(TensorSpan arguments) const {
  const TensorSpan own = arguments.first(input_count_);
  if (!has_tensor_options_) return LayerRunner::run(layer_, own, settings_);
  const TensorSpan state = arguments.subspan(input_count_ + mask_count_);
  CallOptions options = settings_;
  options.mask = TensorPack(arguments.subspan(input_count_, mask_count_));
  options.initial_state = TensorPack(state.first(state.size() - 1));
  options.attention_mask = arguments.back();
  return LayerRunner::run(layer_, own, options);
}

Config detail::LayerCall::attributes() const {
  Config config = Config::object();
  if (settings_.training) config.set("training", *settings_.training);
  if (settings_.return_attention_scores) config.set("return_attention_scores", true);
  if (settings_.use_causal_mask) config.set("use_causal_mask", true);
  if (!settings_.skip_masked_steps) config.set("skip_masked_steps", false);
  return config;
}

CallOptions detail::call_options_from(const Config& attributes) {
  CallOptions options;
  const OptionReader readers[] = {
      reader_of(options.training), reader_of(options.return_attention_scores),
      reader_of(options.use_causal_mask), reader_of(options.skip_masked_steps)};
  read_options(attributes, "training, return_attention_scores, use_causal_mask, skip_masked_steps",
               readers);
  return options;
}

Tensors detail::placeholders_of(std::span<const Spec> specs) {
  Tensors placeholders;
  for (const Spec& spec : specs) placeholders.push_back(Tensor::placeholder(spec));
  return placeholders;
}

Tensor Layer::operator()(LayerInputs inputs) const { return only_result(*this, outputs(inputs)); }

Tensor Layer::operator()(LayerInputs inputs, const CallOptions& options) const {
  return only_result(*this, outputs(inputs, options));
}

TensorPack Layer::outputs(LayerInputs inputs) const {
  return LayerRunner::run(*this, inputs, detail::no_call_options);
}

TensorPack Layer::outputs(LayerInputs inputs, const CallOptions& options) const {
  return LayerRunner::run(*this, inputs, options);
}

void Layer::build(const Shape& input, DType dtype) const {
  const Spec spec{input, dtype};
  build({&spec, 1});
}

void Layer::build(std::span<const Spec> inputs) const {
  if (!built()) LayerRunner::trace(*this, detail::placeholders_of(inputs), detail::no_call_options);
}

}  // namespace reel
