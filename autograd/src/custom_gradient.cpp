#include <algorithm>
#include <reel/autograd/custom.hpp>
#include <reel/core/call.hpp>
#include <reel/internal/fail.hpp>

#include "splice.hpp"

namespace reel {

namespace {

using CustomRule = std::function<TensorList(const Tensors&)>;
constexpr std::string_view op_name = "custom_gradient";

void apply(const CustomRule& rule, Backward& pass) {
  Tensors upstream;
  for (int i = 0; i < pass.output_count(); ++i) upstream.push_back(pass.take_upstream(i));
  const TensorList result = rule(upstream);
  const std::span<const Tensor> gradients = result.all();
  // A lone undefined tensor makes an empty list.
  if (gradients.empty() && pass.input_count() == 1) return;
  if (std::ssize(gradients) != pass.input_count()) {
    fail<ValueError>("the rule gave {} gradients for {} inputs", gradients.size(),
                     pass.input_count());
  }
  for (int i = 0; i < pass.input_count(); ++i) {
    if (!gradients[i].defined()) continue;
    if (gradients[i].is_placeholder()) {
      fail<ValueError>("the rule captured a placeholder; call custom_gradient inside a layer");
    }
    pass.give(i, gradients[i]);
  }
}

/// custom_gradient in a model's graph. Its inputs are the values, then the rule's inputs.
class CustomCall final : public Call {
 public:
  CustomCall(Tensors both, size_t value_count, CustomRule rule)
      : Call(std::move(both)), value_count_(value_count), rule_(std::move(rule)) {}
  std::string_view name() const override { return op_name; }
  Config attributes() const override { return Config::object(); }
  Tensors run(std::span<const Tensor> both) const override {
    const auto first_input = both.begin() + value_count_;
    return custom_gradient(Tensors(both.begin(), first_input), Tensors(first_input, both.end()),
                           rule_);
  }

 private:
  size_t value_count_;
  CustomRule rule_;
};

}  // namespace

Tensors custom_gradient(const Tensors& values, const TensorList& inputs, CustomRule rule) {
  return with_context(op_name, [&] {
    if (values.empty() || inputs.all().empty() || !rule) {
      fail<ValueError>("needs at least one value, at least one input, and a rule");
    }
    if (std::ranges::none_of(values, std::mem_fn(&Tensor::is_placeholder))) {
      return detail::splice(op_name, values, inputs.all(),
                            [rule = std::move(rule)](Backward& pass) { apply(rule, pass); });
    }
    Tensors both = values;
    both.append_range(inputs.all());
    std::vector<Spec> specs(values.size());
    std::ranges::transform(values, specs.begin(), std::mem_fn(&Tensor::spec));
    return outputs_of(std::make_shared<CustomCall>(both, values.size(), std::move(rule)), specs);
  });
}

Tensor custom_gradient(const Tensor& value, const TensorList& inputs,
                       std::function<TensorList(const Tensor&)> rule) {
  CustomRule for_list;
  if (rule) for_list = [rule = std::move(rule)](const Tensors& all) { return rule(all[0]); };
  return custom_gradient(Tensors{value}, inputs, std::move(for_list))[0];
}

}  // namespace reel
