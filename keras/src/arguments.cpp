#include <reel/internal/fail.hpp>
#include <reel/ops.hpp>

#include "calls.hpp"
#include "json.hpp"

namespace reel::keras {

namespace {

void gather_numbers(const Config& values, const Shape& shape, int axis, std::vector<Config>& all) {
  if (axis == shape.rank()) return all.push_back(values);
  if (std::ssize(values.as_list()) != shape[axis]) fail<ValueError>("a constant is ragged");
  for (const Config& item : values.as_list()) gather_numbers(item, shape, axis + 1, all);
}

}  // namespace

Config bind_arguments(const Config& call, std::span<const std::string_view> parameters, bool rest) {
  Config bound = call.at("kwargs").is_null() ? Config::object() : call.at("kwargs");
  const std::vector<Config>& given = call.at("args").as_list();
  if (given.size() > parameters.size() && !rest) {
    fail<ValueError>("takes {} arguments by position, but got {}", parameters.size(), given.size());
  }
  for (size_t i = 0; i < std::min(given.size(), parameters.size()); ++i) {
    const bool takes_rest = rest && i + 1 == parameters.size();
    bound.set(parameters[i],
              takes_rest ? Config::list({given.begin() + i, given.end()}) : given[i]);
  }
  return bound;
}

Tensors tensors_in(const Config& nest, const FindTensor& find) {
  const std::string_view kind = class_of(nest);
  if (nest.is_null()) return {Tensor()};
  if (kind == "__keras_tensor__") return {find(nest)};
  if (kind == "__numpy__" || kind == "__tensor__") {
    const Config& constant = nest.at("config");
    return {constant_from(constant.at("value"), parse_dtype(constant.at("dtype").as_string()))};
  }
  if (kind == "__tuple__") return tensors_in(nest.at("config"), find);
  if (!nest.is_list() && (!nest.is_object() || !kind.empty())) {
    fail<ValueError>("expected a tensor, but got {:.60}", nest.dump());
  }
  Tensors all;
  const auto add = [&](const Config& item) {
    for (Tensor& tensor : tensors_in(item, find)) all.push_back(std::move(tensor));
  };
  if (nest.is_list()) {
    for (const Config& item : nest.as_list()) add(item);
  } else {
    for (const size_t i : sorted_by_key(nest)) add(nest.values()[i]);
  }
  return all;
}

Tensor constant_from(const Config& values, std::optional<DType> dtype) {
  Shape shape;
  for (const Config* part = &values; part->is_list(); part = part->as_list().data()) {
    shape.push_back(std::ssize(part->as_list()));
    if (part->as_list().empty()) break;
  }
  std::vector<Config> numbers;
  gather_numbers(values, shape, 0, numbers);

  DType suggested = DType::bool_;
  std::vector<double> reals;
  std::vector<int64_t> integers;
  for (const Config& number : numbers) {
    const bool is_bool = number.kind() == Config::Kind::boolean;
    if (is_bool || number.kind() == Config::Kind::integer) {
      integers.push_back(is_bool ? number.as_bool() : number.as_int());
      reals.push_back(static_cast<double>(integers.back()));
      if (!is_bool) suggested = promote(suggested, Scalar(integers.back()).dtype());
    } else {
      reals.push_back(number.as_double());
      suggested = DType::float32;
    }
  }
  return cast(is_float(suggested) ? tensor(reals, shape) : tensor(integers, shape),
              dtype.value_or(suggested));
}

Config describe_constant(const Tensor& constant) {
  const Config content = Config::object({{"value", detail::nested_lists(constant.detached())},
                                         {"dtype", to_string(constant.dtype())}});
  return Config::object({{"class_name", "__numpy__"}, {"config", content}});
}

Config describe_ports(const std::vector<Graph::Port>& ports, const DescribePort& describe) {
  Config list = Config::list();
  for (const Graph::Port port : ports) list.push_back(describe(port));
  return list;
}

}  // namespace reel::keras
