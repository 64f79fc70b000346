// Initializers, regularizers and constraints by name.
#include <reel/internal/descriptions.hpp>
#include <reel/layers/constraints.hpp>
#include <reel/layers/initializers.hpp>
#include <reel/layers/regularizers.hpp>

#include "registry.hpp"

namespace reel {

using detail::ClassRegistry;
using detail::ClassRow;

namespace {

template <class Handle, class Options>
Handle from_options(Handle (*make)(const Options&), const Config& options) {
  return make(from_config<Options>(options));
}

template <class Handle>
Handle from_options(Handle (*make)(), const Config& options) {
  detail::read_options(options, "", {});
  return make();
}

/// For a class whose options are an aggregate, or that has none.
template <auto make>
auto construct(const Config& options) {
  return from_options(make, options);
}

/// For a class whose only option is a number.
double number(const Config& options, std::string_view name, double value) {
  const detail::OptionReader reader = detail::reader_of(value);
  detail::read_options(options, name, {&reader, 1});
  return value;
}

/// A model that is loaded runs no initializer, so one that had no name need not stand in its way.
Initializer lost_function(const Config& /*options*/) {
  return [](const Shape& /*shape*/, DType /*dtype*/) -> Tensor {
    fail<ValueError>(
        "its initializer was a lambda, which must be named and registered to be run again");
  };
}

constexpr ClassRow<Initializer> initializer_rows[] = {
    {"<lambda>", lost_function},
    {"Constant", [](const Config& c) { return initializers::Constant(number(c, "value", 0)); }},
    {"GlorotNormal", construct<initializers::GlorotNormal>},
    {"GlorotUniform", construct<initializers::GlorotUniform>},
    {"HeNormal", construct<initializers::HeNormal>},
    {"HeUniform", construct<initializers::HeUniform>},
    {"Identity", [](const Config& c) { return initializers::Identity(number(c, "gain", 1)); }},
    {"LecunNormal", construct<initializers::LecunNormal>},
    {"LecunUniform", construct<initializers::LecunUniform>},
    {"Ones", construct<initializers::Ones>},
    {"Orthogonal", construct<initializers::Orthogonal>},
    {"RandomNormal", construct<initializers::RandomNormal>},
    {"RandomUniform", construct<initializers::RandomUniform>},
    {"TruncatedNormal", construct<initializers::TruncatedNormal>},
    {"VarianceScaling", construct<initializers::VarianceScaling>},
    {"Zeros", construct<initializers::Zeros>},
    // Keras's other names.
    {"normal", construct<initializers::RandomNormal>},
    {"uniform", construct<initializers::RandomUniform>},
    {"one", construct<initializers::Ones>},
    {"zero", construct<initializers::Zeros>},
};

constexpr ClassRow<Regularizer> regularizer_rows[] = {
    {"L1", [](const Config& c) { return regularizers::L1(number(c, "l1", 0.01)); }},
    {"L1L2", construct<regularizers::L1L2>},
    {"L2", [](const Config& c) { return regularizers::L2(number(c, "l2", 0.01)); }},
    {"OrthogonalRegularizer", construct<regularizers::OrthogonalRegularizer>},
    {"l1_l2", construct<regularizers::L1L2>},
};

constexpr ClassRow<Constraint> constraint_rows[] = {
    {"MaxNorm", construct<constraints::MaxNorm>},
    {"MinMaxNorm", construct<constraints::MinMaxNorm>},
    {"NonNeg", construct<constraints::NonNeg>},
    {"UnitNorm", construct<constraints::UnitNorm>},
};

template <class Handle>
Handle by_name(std::string_view kind, std::span<const ClassRow<Handle>> rows,
               const Config& config) {
  if (config.is_null()) return {};
  const std::string& name = (config.is_string() ? config : config.at("class_name")).as_string();
  const Config* given = config.is_string() ? nullptr : config.find("config");
  const Config options = given != nullptr ? *given : Config::object();
  if (const auto make = ClassRegistry<Handle>::instance().find(name)) return make(options);
  for (const ClassRow<Handle>& row : rows) {
    if (name == row.name || name == detail::snake_case(row.name)) {
      return with_context(row.name, [&] { return row.make(options); });
    }
  }
  detail::refuse_unregistered(kind, name);
}

}  // namespace

Initializer Initializer::from_config(const Config& config) {
  return by_name<Initializer>("initializer", initializer_rows, config);
}

Regularizer Regularizer::from_config(const Config& config) {
  return by_name<Regularizer>("regularizer", regularizer_rows, config);
}

Constraint Constraint::from_config(const Config& config) {
  return by_name<Constraint>("constraint", constraint_rows, config);
}

void Initializer::register_class(std::string class_name,
                                 std::function<Initializer(const Config&)> make) {
  ClassRegistry<Initializer>::instance().add(std::move(class_name), std::move(make));
}

void Regularizer::register_class(std::string class_name,
                                 std::function<Regularizer(const Config&)> make) {
  ClassRegistry<Regularizer>::instance().add(std::move(class_name), std::move(make));
}

void Constraint::register_class(std::string class_name,
                                std::function<Constraint(const Config&)> make) {
  ClassRegistry<Constraint>::instance().add(std::move(class_name), std::move(make));
}

}  // namespace reel
