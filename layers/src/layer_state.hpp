// What every layer keeps, whatever its class.
#pragma once

#include <atomic>
#include <reel/internal/descriptions.hpp>
#include <reel/internal/generator_state.hpp>
#include <reel/layers/layer.hpp>

#include "fusion.hpp"

namespace reel::detail {

struct LayerState {
  enum class Use : uint8_t { trainable, statistic, state, generator };

  struct Member {
    std::string name;
    Variable variable;
    Use use;
    Regularizer regularizer{};
  };

  struct FixedSize {
    int axis;
    int64_t size;
  };

  /// Who chose the name: the class, the first model that took the layer in, or the user.
  enum class Naming : uint8_t { by_class, by_model, by_user };

  LayerState(LayerOptions common, const LayerTraits& input_traits);

  static LayerState& of(const LayerBase& object) { return *object.state_; }
  static LayerState& of(const Layer& layer) { return of(object_of(layer)); }
  static LayerBase& object_of(const Layer& layer) {
    if (!layer.defined()) refuse_undefined();
    return *layer.object_;
  }
  [[noreturn]] static void refuse_undefined();

  /// Freezes or thaws the layer's own weights, and leaves its sub-layers as they are.
  void set_trainable(bool trainable);

  LayerOptions options;
  LayerTraits traits;
  FusionRole fusion;
  Naming naming;
  /// Its place among all the layers ever made, which orders the numbers in automatic names.
  uint64_t serial;

  std::vector<Member> members;
  std::vector<Sublayer> sublayers;
  std::vector<FixedSize> fixed_sizes;
  std::vector<Spec> input_specs;

  /// Whether `build` has run; and whether the first call, which builds the sub-layers, has too.
  bool has_weights = false;
  std::atomic<bool> built = false;
};

/// Changes `Layer::revision`.
void note_revision();

/// Calls `visit` once for each layer in a tree, with its first path: "", "dense/", "block/inner/".
void for_each_layer(const Layer& root,
                    const std::function<void(LayerState&, const std::string& path)>& visit);

/// Names each variable within `layer` "prefix/path", for messages and for an optimizer's filters.
void label_variables(const Layer& layer, const std::string& prefix);

/// Throws ValueError unless `name` can be part of a path.
void check_name(const std::string& name);

}  // namespace reel::detail
