// One recorded case, and the checks that all kinds of case share. README.md gives the format.
#pragma once

#include <functional>
#include <reel/ops.hpp>
#include <stdexcept>
#include <string_view>

namespace reel::cases {

/// A result that is not the recorded one. It is no reel::Error, so it never passes for an expected
/// one.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A recorded tensor; null gives an undefined one.
Tensor tensor_of(const Config& recorded);
/// A list of recorded tensors; null gives none.
Tensors tensors_of(const Config& recorded);
/// The member `key` of `object`, or null if there is none.
const Config& member(const Config& object, std::string_view key);

class Case {
 public:
  explicit Case(Config fields) : fields_(std::move(fields)) {}

  const Config& fields() const { return fields_; }
  /// A field, or null if the case has none of that name.
  const Config& operator[](std::string_view key) const { return member(fields_, key); }

  // Each of these throws Mismatch, naming `what`, unless the two agree within the case's tolerance.
  void expect(std::string_view what, const Tensor& actual, const Tensor& expected) const;
  void expect(std::string_view what, const Tensors& actual, const Tensors& expected) const;
  /// Whatever the dtypes.
  void expect_values(std::string_view what, const Tensor& actual, const Tensor& expected) const;

  /// Runs `function` under a tape, and checks the "outputs" of `recorded` and, if it has
  /// "cotangents", its "gradients": for `inputs`, then for `weights`.
  void expect_call(const Config& recorded, const std::function<Tensors()>& function,
                   const Tensors& inputs, const Variables& weights = {}) const;

 private:
  Config fields_;
};

/// The part of a case that must throw reel::Error if the case says "error", and pass otherwise.
using Run = std::function<void()>;

// One for each kind. They look up names and options, so that an unknown one is always a failure.
Run prepare_op(const Case& test);
Run prepare_loss(const Case& test);
Run prepare_metric(const Case& test);
Run prepare_optimizer(const Case& test);
Run prepare_schedule(const Case& test);
Run prepare_layer(const Case& test);
Run prepare_compiled_loss(const Case& test);
Run prepare_fit(const Case& test);

}  // namespace reel::cases
