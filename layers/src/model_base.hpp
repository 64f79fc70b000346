// What Sequential and Functional share.
#pragma once

#include <map>
#include <reel/layers/models.hpp>
#include <set>

namespace reel::detail {

/// Gives the parts of one model names that are unique within it.
class Names {
 public:
  /// Throws ValueError if it is taken.
  void reserve(const std::string& name);
  /// `preferred` if it is free, and otherwise the first free one of stem_1, stem_2, ….
  std::string claim(const std::string& preferred, const std::string& stem);
  void release(const std::string& name);

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> counts_;
};

class ModelBase : public LayerBase {
 public:
  explicit ModelBase(const ModelOptions& options);

 protected:
  /// Makes these layers part of the model, in this order, and numbers those that have no name in
  /// the order in which they were constructed. Those that it has already are skipped.
  void adopt(std::span<const Layer> layers);
  /// What the model knows one of its layers by.
  const std::string& role_of(const Layer& layer) const;
  /// The layer's config, under the name that it has in this model.
  Config describe(const Layer& layer) const;
  /// Notes that the model and all its layers are built, for these inputs.
  void mark_built(std::span<const Tensor> inputs);
  /// Takes back `adopt`, for all but the first `count` sub-layers.
  void keep_first(size_t count);

  Names names;

 private:
  std::map<const LayerBase*, std::string> roles_;
};

}  // namespace reel::detail
