#pragma once

#include <functional>
#include <memory>
#include <reel/core/tensor.hpp>
#include <string>
#include <vector>

namespace reel {

struct VariableOptions {
  std::string name{};
  /// Tapes watch trainable float variables without being asked.
  bool trainable = true;
  /// What an optimizer passes the value through after each update.
  std::function<Tensor(const Tensor&)> constraint{};
};

/// A tensor that can be assigned: a weight, a moving statistic, an optimizer's state.
///
/// Copies are handles to the same variable. It converts to a Tensor wherever one is wanted, and a
/// tensor once read never changes. Any number of threads may read it while none assigns it.
class Variable {
 public:
  /// An undefined variable, to be replaced by a real one. Any other use of it is an Error.
  Variable() = default;
  explicit Variable(const Tensor& initial, VariableOptions options = {});

  /// The current value. What is computed from a read made under a tape has a gradient for this
  /// variable; a read made earlier is a constant.
  Tensor value() const;
  operator Tensor() const { return value(); }
  /// The current value as a constant, which no tape connects to this variable. The reference holds
  /// until the next change.
  const Tensor& constant() const { return state().value; }

  /// Replaces the value, converting it to the variable's dtype. Throws if the shape differs.
  void assign(const Tensor& value) const;
  /// The contiguous elements, for an update in place. If a tensor still shares them, the variable
  /// first moves to a copy.
  template <Element T>
  T* mutable_data() const {
    return unshared().mutable_data<T>();
  }
  void* mutable_raw_data() const;

  bool defined() const { return state_ != nullptr; }
  const Shape& shape() const { return constant().shape(); }
  DType dtype() const { return constant().dtype(); }
  int rank() const { return constant().rank(); }
  int64_t size() const { return constant().size(); }
  template <Element T>
  T item() const {
    return constant().item<T>();
  }
  template <Element T>
  std::vector<T> to_vector() const {
    return constant().to_vector<T>();
  }

  /// The same for all copies of this variable, and different from every tensor's id.
  uint64_t id() const { return state().id; }
  const std::string& name() const { return state().options.name; }
  void set_name(std::string name) const { state().options.name = std::move(name); }
  bool trainable() const { return state().options.trainable; }
  void set_trainable(bool trainable) const { state().options.trainable = trainable; }
  const std::function<Tensor(const Tensor&)>& constraint() const {
    return state().options.constraint;
  }

 private:
  struct State {
    Tensor value;
    uint64_t id;
    VariableOptions options;
  };

  State& state() const {
    if (!state_) refuse_undefined();
    return *state_;
  }
  Tensor& unshared() const;
  [[noreturn]] static void refuse_undefined();

  std::shared_ptr<State> state_;
};

using Variables = std::vector<Variable>;

}  // namespace reel
