// Where Keras keeps a model's weights, and its optimizer's state, in an HDF5 file.
#pragma once

#include <reel/io/tensor_map.hpp>
#include <reel/optimizers/optimizer.hpp>
#include <set>

#include "order.hpp"

namespace reel::keras {

class WeightPlaces {
 public:
  /// What Keras takes a layer to be that is neither Sequential nor Functional, but is saved whole.
  enum class Outermost { subclassed_model, only_layer };
  WeightPlaces(const Layer& model, LayerOrder order, Outermost outermost);

  void save_weights(io::TensorMap& datasets) const;
  /// Throws FileError, and changes nothing, unless `datasets` has exactly the model's weights.
  void load_weights(const io::TensorMap& datasets) const;

  void save_optimizer(const Optimizer& optimizer, io::TensorMap& datasets) const;
  /// Builds `optimizer`, if the one that was saved had been.
  void load_optimizer(const Optimizer& optimizer, const io::TensorMap& datasets) const;

 private:
  void add_layer(const Layer& layer, const std::string& group);
  void add_list(const std::vector<Layer>& layers, const std::string& group);
  void add_subclassed(const Layer& model);
  void add_own(const Layer& layer, const std::string& group);
  void add_trainable(const Layer& layer, std::set<const LayerBase*>& seen, Variables& all) const;
  /// A new optimizer with the options of `like`, built on the weights in Keras's order.
  Optimizer in_keras_order(const Optimizer& like) const;

  Layer model_;
  mutable LayerOrder order_;
  std::set<const LayerBase*> placed_;
  std::map<std::string, Variable> weights_;
};

}  // namespace reel::keras
