// The gradient of every op that views part of a tensor.
#pragma once

#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>

namespace reel {

/// Zeros of `shape`, with x where the op `part` would view it.
template <class Part>
struct Embed {
  static constexpr std::string_view name = "embed";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Part part;
  Shape shape;

  Spec infer(const Tensor& x) const { return {shape, x.dtype()}; }
  void forward(const Tensor& x, Tensor& out) const {
    if (x.size() != out.size()) fill(out, 0);
    copy_into(part.view(out), x);
  }
  void backward(Backward& pass) const { pass.give(0, apply_op(part, pass.take_upstream())); }
};

/// The gradient rule of an op whose `view` shows no element twice.
template <class Part>
void give_embedded(const Part& part, Backward& pass) {
  pass.give(0, apply_op(Embed<Part>{part, pass.shape()}, pass.take_upstream()));
}

}  // namespace reel
