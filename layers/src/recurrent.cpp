#include "recurrent.hpp"

#include <reel/layers/recurrent.hpp>

namespace reel::layers {

namespace {

template <class Options>
class RecurrentLayer final : public Recurrent {
  static constexpr bool is_lstm = std::is_same_v<Options, LSTMOptions>;
  static constexpr bool is_gru = std::is_same_v<Options, GRUOptions>;
  static constexpr const char* name = is_lstm ? "LSTM" : (is_gru ? "GRU" : "SimpleRNN");
  static constexpr int64_t gates = is_lstm ? 4 : (is_gru ? 3 : 1);
  static constexpr auto run = is_lstm ? lstm : (is_gru ? gru : simple_rnn);
  static constexpr size_t state_count = is_lstm ? 2 : 1;

 public:
  RecurrentLayer(int64_t units, const Options& options)
      : Recurrent({name, options, {{"units", units}}}, spatial(1, LayerTraits::Cast::all)),
        units_(units),
        options_(options) {
    require_positive({name, "units"}, units);
    require_below_one({name, "dropout"}, options.dropout);
    require_below_one({name, "recurrent_dropout"}, options.recurrent_dropout);
    if (has_dropout()) generator_ = add_generator(options.seed);
  }

  void build(const Shape& input) override {
    const int64_t width = checked_size({gates, units_});
    kernel_ = add_kernel({fixed_size(input, -1), width}, options_);
    recurrent_kernel_ = add_weight("recurrent_kernel", {units_, width},
                                   {options_.recurrent_initializer, options_.recurrent_regularizer,
                                    options_.recurrent_constraint});
    if (options_.use_bias) bias_ = add_gate_bias(width);
    if (!options_.stateful) return;
    if (input[0] == unknown) fail<ShapeError>("is stateful, so its Input needs a batch_size");
    states_ = {add_state("state_h", {fixed_size(input, 0), units_})};
    if (is_lstm) states_.push_back(add_state("state_c", states_[0].shape()));
  }

  TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const override {
    if (inputs.size() != 1) {
      fail<ValueError>("takes one input, but got {}; pass states as initial_state", inputs.size());
    }
    Tensor x = inputs[0];
    RecurrentOptions how = op_options(context);
    const Tensor mask = context.mask(x);
    if (context.arguments().skip_masked_steps) how.mask = mask;
    if (context.training() && has_dropout()) {
      // The same units are dropped at every step.
      random::Generator generator = context.draw(generator_);
      if (options_.dropout > 0) {
        x = random::dropout(x, options_.dropout, {{unknown, 1, unknown}, &generator});
      }
      if (options_.recurrent_dropout > 0) {
        how.recurrent_dropout_mask = random::dropout(ones({x.shape(0), units_}, dtype()),
                                                     options_.recurrent_dropout, {{}, &generator});
      }
    }

    RecurrentResult result = run(x, {kernel_, recurrent_kernel_, value_of(bias_)}, how);
    for (size_t i = 0; i < states_.size(); ++i) context.update(states_[i], result.state[i]);
    if (options_.return_sequences) context.set_mask(result.output, mask);
    if (!options_.return_state) return std::move(result.output);
    result.state.insert(result.state.begin(), std::move(result.output));
    return std::move(result.state);
  }

  Config options() const override {
    Config config = Builtin::options();
    config.set("zero_output_for_mask", options_.zero_output_for_mask);
    return config;
  }

  Behaviour behaviour() const override {
    return {options_.return_sequences, options_.return_state, options_.go_backwards,
            options_.stateful, state_count};
  }

  Layer copy(std::string copy_name, bool go_backwards) const override {
    Options options = options_;
    options.name = std::move(copy_name);
    options.trainable = trainable();
    options.go_backwards = go_backwards;
    return RecurrentLayer(units_, options);
  }

  void set_zero_output_for_mask(bool zero) override { options_.zero_output_for_mask = zero; }

 private:
  bool has_dropout() const { return options_.dropout > 0 || options_.recurrent_dropout > 0; }

  Variable add_gate_bias(int64_t width) {
    Options options = options_;
    if constexpr (is_gru) {
      if (options.reset_after) return add_bias({2, width}, options);
    }
    if constexpr (is_lstm) {
      if (options.unit_forget_bias) {
        options.bias_initializer = [&](const Shape& /*shape*/, DType dtype) {
          return concatenate({options_.bias_initializer({units_}, dtype), ones({units_}, dtype),
                              options_.bias_initializer({2 * units_}, dtype)});
        };
      }
    }
    return add_bias({width}, options);
  }

  /// Empty for the default, which the op then fuses.
  static std::function<Tensor(const Tensor&)> unless_default(const reel::Activation& activation,
                                                             const detail::NamedActivation& usual) {
    if (activation.is(usual)) return {};
    return std::cref(activation);
  }

  RecurrentOptions op_options(const CallContext& context) const {
    RecurrentOptions how{.return_sequences = options_.return_sequences,
                         .go_backwards = options_.go_backwards,
                         .zero_output_for_mask = options_.zero_output_for_mask,
                         .activation = unless_default(options_.activation, activations::tanh)};
    if constexpr (is_lstm || is_gru) {
      how.recurrent_activation =
          unless_default(options_.recurrent_activation, activations::sigmoid);
    }
    if constexpr (is_gru) how.reset_after = options_.reset_after;

    const TensorPack& given = context.arguments().initial_state;
    if (!given.empty() && given.size() != state_count) {
      fail<ValueError>("takes an initial_state of {} tensors, but got {}", state_count,
                       given.size());
    }
    for (const Tensor& state : given) how.initial_state.push_back(cast(state, dtype()));
    if (given.empty()) {
      for (const Variable& state : states_) how.initial_state.push_back(context.updated(state));
    }
    return how;
  }

  int64_t units_;
  Options options_;
  Variable kernel_;
  Variable recurrent_kernel_;
  Variable bias_;
  Variable generator_;
  /// Empty unless it is stateful.
  Variables states_;
};

}  // namespace

SimpleRNN::SimpleRNN(int64_t units, const SimpleRNNOptions& options)
    : Layer(RecurrentLayer(units, options)) {}
LSTM::LSTM(int64_t units, const LSTMOptions& options) : Layer(RecurrentLayer(units, options)) {}
GRU::GRU(int64_t units, const GRUOptions& options) : Layer(RecurrentLayer(units, options)) {}

}  // namespace reel::layers
