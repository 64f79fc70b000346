#pragma once

#include "builtin.hpp"

namespace reel::layers {

/// What Bidirectional needs of the layers that it wraps.
class Recurrent : public Builtin {
 public:
  using Builtin::Builtin;

  struct Behaviour {
    bool return_sequences;
    bool return_state;
    bool go_backwards;
    bool stateful;
    size_t state_count;
  };
  virtual Behaviour behaviour() const = 0;
  /// A new layer with the same options, and weights of its own.
  virtual Layer copy(std::string name, bool go_backwards) const = 0;
  virtual void set_zero_output_for_mask(bool zero) = 0;
};

}  // namespace reel::layers
