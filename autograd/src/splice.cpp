#include "splice.hpp"

#include <reel/internal/op.hpp>

namespace reel::detail {

namespace {

struct Spliced {
  std::string_view name;
  /// Shared between the tapes, so that what it captures is not copied for each.
  std::shared_ptr<const std::function<void(Backward&)>> rule;
};

class SplicedRule final : public Rule {
 public:
  explicit SplicedRule(Spliced step) : step_(std::move(step)) {}
  static std::unique_ptr<Rule> make(const void* step) {
    return std::make_unique<SplicedRule>(*static_cast<const Spliced*>(step));
  }
  std::string_view name() const override { return step_.name; }
  void backward(Backward& pass) const override { (*step_.rule)(pass); }

 private:
  Spliced step_;
};

}  // namespace

Tensors splice(std::string_view name, const Tensors& values, std::span<const Tensor> inputs,
               std::function<void(Backward&)> rule) {
  Tensors results;
  for (const Tensor& value : values) results.push_back(value.detached());
  if (!is_recording()) return results;
  const Spliced step{name, std::make_shared<std::function<void(Backward&)>>(std::move(rule))};
  const std::vector<const Tensor*> addresses = addresses_of(inputs);
  for (Recorder* tape = hooks.recorders; tape != nullptr; tape = tape->next()) {
    tape->record(SplicedRule::make, &step, Saves::nothing, addresses, results);
  }
  return results;
}

}  // namespace reel::detail
