#pragma once

#include <reel/ops.hpp>

#include "targets.hpp"

namespace bench {

inline reel::Tensor tensor_of(const Array& array) {
  const reel::Tensor values = reel::tensor(array.values, reel::Shape(array.shape));
  return array.is_integer ? cast(values, reel::DType::int32) : values;
}

/// The class's config, with the options that it cannot do without.
inline reel::Config config_of(const Targets& targets) {
  using reel::Config;
  Config options = Config::object();
  const std::string& name = targets.class_name;
  if (targets.from_logits) options.set("from_logits", true);
  if (name.ends_with("IoU") && name != "BinaryIoU") options.set("num_classes", targets.columns);
  if (name == "IoU" || name == "OneHotIoU") options.set("target_class_ids", 0);
  if (name.ends_with("AtRecall")) options.set("recall", 0.5);
  if (name.ends_with("AtPrecision")) options.set("precision", 0.5);
  if (name.ends_with("AtSensitivity")) options.set("sensitivity", 0.5);
  if (name.ends_with("AtSpecificity")) options.set("specificity", 0.5);
  if (name == "MeanMetricWrapper") options.set("fn", "huber");
  return Config::object({{"class_name", name}, {"config", options}});
}

}  // namespace bench
