// Keras records a call of keras.ops as an object of a class, whose options and arguments together
// are the inputs and attributes of one of reel's schemas.
#include <algorithm>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops.hpp>

#include "calls.hpp"
#include "json.hpp"
#include "objects.hpp"

namespace reel::keras {

namespace {

constexpr std::string_view ops_package = "keras.src.ops.";

/// A module of Keras, and those of its classes that reel has. A class's op is its snake case.
/// ConvTranspose is left out because Keras cannot run it in a graph.
constexpr std::pair<std::string_view, std::string_view> modules[] = {
    {"core", "Cast Scatter ScatterUpdate Slice SliceUpdate StopGradient Unstack"},
    {"linalg", "Norm"},
    {"math", "Erf Erfc Erfinv Logsumexp Rsqrt SegmentSum TopK"},
    {"nn",
     "AveragePool BatchNorm Celu Conv DepthwiseConv DotProductAttention Elu Gelu "
     "HardSigmoid HardSilu LayerNorm LeakyRelu LogSigmoid LogSoftmax MaxPool Moments Normalize "
     "OneHot RMSNorm Relu Relu6 Selu Sigmoid Silu Softmax Softplus Softsign"},
    {"numpy",
     "Absolute Add All Any Arccos Arccosh Arcsin Arcsinh Arctan Arctan2 Arctanh Argmax Argmin "
     "Argsort BroadcastTo Ceil Clip Concatenate Cos Cosh Cumprod Cumsum Diag Diagonal Divide "
     "DivideNoNan Einsum Equal Exp Exp2 ExpandDims Expm1 Flip Floor FloorDivide FullLike GetItem "
     "Greater GreaterEqual Isfinite Isinf Isnan Less LessEqual Log Log10 Log1p Log2 Logaddexp "
     "LogicalAnd LogicalNot LogicalOr LogicalXor Matmul Max Maximum Mean Min Minimum Mod Moveaxis "
     "Multiply Negative NotEqual OnesLike Outer Pad Power Prod Reciprocal Repeat Reshape Roll "
     "Round Sign Sin Sinh Sort Split Sqrt Square Squeeze Stack Std Subtract Sum Swapaxes Take "
     "TakeAlongAxis Tan Tanh Tensordot Tile Trace Transpose Tril Triu Trunc Var Where ZerosLike "
     "Abs Amax Amin TrueDivide"},
};

/// The exceptions to that rule.
constexpr std::pair<std::string_view, std::string_view> other_names[] = {
    {"Absolute", "abs"},
    {"Amax", "max"},
    {"Amin", "min"},
    {"BatchNorm", "batch_normalization"},
    {"LayerNorm", "layer_normalization"},
    {"RMSNorm", "rms_normalization"},
    {"TrueDivide", "divide"},
};

/// The ops for which Keras passes an attribute as an argument, and its place among those.
struct PassedAttribute {
  std::string_view op;
  std::string_view name;
  size_t place;
};
constexpr PassedAttribute passed_attributes[] = {
    {"dot_product_attention", "scale", 5},
    {"full_like", "fill_value", 1},
    {"get_item", "key", 1},
    {"pad", "constant_values", 1},
    {"slice", "start_indices", 1},
    {"slice_update", "start_indices", 1},
};

std::string op_of(std::string_view class_name) {
  for (const auto& [theirs, ours] : other_names) {
    if (theirs == class_name) return std::string(ours);
  }
  return detail::snake_case(class_name);
}

/// The names of the arguments of Keras's `call`.
std::vector<std::string_view> parameters_of(const Schema& op) {
  std::vector<std::string_view> names;
  for (const Parameter& input : op.inputs) names.push_back(input.name);
  for (const PassedAttribute& passed : passed_attributes) {
    if (passed.op == op.name) names.insert(names.begin() + passed.place, passed.name);
  }
  return names;
}

Config import_subscript(const Config& key) {
  if (class_of(key) == "__tuple__") return import_subscript(key.at("config"));
  Config items = Config::list();
  for (const Config& item : key.is_list() ? std::span(key.as_list()) : std::span(&key, 1)) {
    if (class_of(item) == "__slice__") {
      const Config& ends = item.at("config");
      const Config& step = ends.at("step");
      items.push_back(Config::list({ends.at("start"), ends.at("stop"), step.is_null() ? 1 : step}));
    } else if (class_of(item) == "__ellipsis__") {
      items.push_back("...");
    } else if (item.is_null() || item.is_number()) {
      items.push_back(item);
    } else {
      fail<ValueError>("indexing by an array is not supported; use keras.ops.take");
    }
  }
  return items;
}

Config export_subscript(const Config& key) {
  Config items = Config::list();
  for (Config item : key.as_list()) {
    if (item.is_list()) {
      const std::vector<Config>& ends = item.as_list();
      const Config slice =
          Config::object({{"start", ends[0]}, {"stop", ends[1]}, {"step", ends[2]}});
      item = Config::object({{"class_name", "__slice__"}, {"config", slice}});
    } else if (item.is_string()) {
      item = Config::object({{"class_name", "__ellipsis__"}, {"config", Config::object()}});
    }
    items.push_back(std::move(item));
  }
  return items;
}

bool holds_only_numbers(const Config& value) {
  if (!value.is_list()) return !value.is_null() && !value.is_object();
  return std::ranges::all_of(value.as_list(), holds_only_numbers);
}

/// Removes the op's inputs from `arguments`. A Python number is weakly typed, as a C++ one is.
Tensors take_inputs(const Schema& op, Config& arguments, const FindTensor& find) {
  if (op.variadic) return tensors_in(arguments.take(op.inputs[0].name), find);
  std::vector<Config> given;
  Tensors inputs;
  DType beside = DType::bool_;
  for (const Parameter& parameter : op.inputs) {
    const Config& value = given.emplace_back(arguments.take(parameter.name));
    const Tensors found =
        holds_only_numbers(value) ? Tensors{constant_from(value)} : tensors_in(value, find);
    if (found.size() != 1) fail<ValueError>("{} must be one tensor", parameter.name);
    inputs.push_back(found[0]);
    if (value.is_object() && !parameter.keeps_dtype) beside = promote(beside, found[0].dtype());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!holds_only_numbers(given[i]) || given[i].is_list() || op.inputs[i].keeps_dtype) continue;
    if (inputs[i].dtype() == DType::bool_) continue;
    inputs[i] = constant_from(given[i], Codec<Scalar>::decode(given[i]).dtype_beside(beside));
  }
  return inputs;
}

void import_attribute(const Schema& op, const std::string& name, const Config& value,
                      Config& attributes) {
  if (name == "name" || (name == "data_format" && value == "channels_last")) return;
  if (op.attributes().find(name) == nullptr) {
    // These are hints, or follow from the shapes.
    if (is_off(value) || is_among(name, "flash_attention num sorted")) return;
    fail<ValueError>("{} is {:.60}, which is not supported", name, value.dump());
  }
  const bool is_default =
      value.is_null() && is_among(name, "constant_values dtype epsilon reduction x_min x_max");
  if (!is_default)
    attributes.set(name, name == "key" ? import_subscript(value) : import_value(value));
}

Config export_attribute(std::string_view op, const std::string& name, const Config& value) {
  if (name == "key") return export_subscript(value);
  if (name == "reduction" && value == "update") return {};
  if (!value.is_list()) return value;
  const size_t count = value.as_list().size();
  if (count == 0 && (op == "transpose" || name == "strides")) return {};
  const bool may_be_lone =
      op == "repeat" || is_among(name, "axis shift strides dilation_rate pool_size");
  return count == 1 && may_be_lone ? value.as_list()[0] : value;
}

/// Keras's module and class for one of reel's ops.
std::pair<std::string, std::string_view> class_for(const std::string& op) {
  for (auto [module, classes] : modules) {
    while (!classes.empty()) {
      const std::string_view name = classes.substr(0, classes.find(' '));
      if (op_of(name) == op) return {fmt::format("{}{}", ops_package, module), name};
      classes.remove_prefix(std::min(name.size() + 1, classes.size()));
    }
  }
  fail<ValueError>("keras.ops has no {}", op);
}

}  // namespace

bool is_op(const Config& operation) {
  const Config& module = member(operation, "module");
  return module.is_string() && module.as_string().starts_with(ops_package);
}

Tensors replay_op(const Config& operation, const Config& call, const FindTensor& find) {
  const std::string_view module =
      std::string_view(operation.at("module").as_string()).substr(ops_package.size());
  const std::string_view class_name = class_of(operation);
  if (module == "core" && class_name == "ConvertToTensor") {
    const Config& dtype = member(operation.at("config"), "dtype");
    const Tensors given = tensors_in(call.at("args"), find);
    if (given.size() != 1) fail<ValueError>("takes one tensor, but got {}", given.size());
    return {dtype.is_null() ? given[0] : cast(given[0], Codec<DType>::decode(dtype))};
  }
  if (std::ranges::none_of(modules, [&](const auto& row) {
        return row.first == module && is_among(class_name, row.second);
      })) {
    fail<ValueError>("the op {} is not supported", class_name);
  }
  const Schema& op = schema(op_of(class_name));
  Config arguments = bind_arguments(call, parameters_of(op), op.variadic);
  const Tensors inputs = take_inputs(op, arguments, find);
  Config attributes = Config::object();
  for (const Config* source : {&operation.at("config"), &std::as_const(arguments)}) {
    for (size_t i = 0; i < source->keys().size(); ++i) {
      import_attribute(op, source->keys()[i], source->values()[i], attributes);
    }
  }
  detail::BlankWeights::claim_call(op.name, inputs, attributes);
  return op.call(inputs, attributes);
}

RecordedOp record_op(const Graph::Node& node, const DescribePort& describe) {
  const auto [module, class_name] = class_for(node.op);
  Config options = Config::object({{"name", node.name}});
  for (size_t i = 0; i < node.attributes.keys().size(); ++i) {
    const std::string& name = node.attributes.keys()[i];
    options.append(name, export_attribute(node.op, name, node.attributes.values()[i]));
  }
  if (options.find("padding") != nullptr) options.set("data_format", "channels_last");
  if (node.op.ends_with("_pool") && options.at("strides").is_null()) {
    options.set("strides", options.at("pool_size"));  // Keras's own default fails in a graph
  }
  std::vector<Config> args = describe_ports(node.inputs, describe).as_list();
  if (schema(node.op).variadic && node.op != "einsum") args = {Config::list(args)};
  for (const PassedAttribute& passed : passed_attributes) {
    if (passed.op == node.op) args.insert(args.begin() + passed.place, options.take(passed.name));
  }
  return {Config::object({{"module", module},
                          {"class_name", class_name},
                          {"config", options},
                          {"registered_name", class_name}}),
          Config::object({{"args", Config::list(args)}, {"kwargs", Config::object()}})};
}

}  // namespace reel::keras
