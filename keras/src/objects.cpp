#include "objects.hpp"

#include <reel/internal/fail.hpp>

#include "json.hpp"

namespace reel::keras {

namespace {

/// The classes that `from_config` has built in, less any "1D", "2D" or "3D".
constexpr std::string_view builtin_classes =
    "AUC Accuracy Activation ActivityRegularization Adadelta Adafactor Adagrad Adam AdamW Adamax "
    "Add AdditiveAttention AlphaDropout Attention Average AveragePooling BatchNormalization "
    "Bidirectional BinaryAccuracy BinaryCrossentropy BinaryFocalCrossentropy BinaryIoU CTC "
    "CategoricalAccuracy CategoricalCrossentropy CategoricalFocalCrossentropy "
    "CategoricalGeneralizedCrossEntropy CategoricalHinge Circle Concatenate "
    "ConcordanceCorrelation Constant Conv ConvTranspose CosineDecay CosineDecayRestarts "
    "CosineSimilarity Cropping Dense DepthwiseConv Dice Dot Dropout ELU EinsumDense Embedding "
    "ExponentialDecay F1Score FBetaScore FalseNegatives FalsePositives Flatten Ftrl Functional "
    "GRU GaussianDropout GaussianNoise GlobalAveragePooling GlobalMaxPooling GlorotNormal "
    "GlorotUniform GroupNormalization HeNormal HeUniform Hinge Huber Identity InputLayer "
    "InverseTimeDecay IoU KLDivergence L1 L1L2 L2 L2Loss LSTM Lamb LayerNormalization LeakyReLU "
    "LecunNormal LecunUniform Lion LogCosh LogCoshError LogPoisson Masking MaxNorm MaxPooling "
    "Maximum Mean MeanAbsoluteError MeanAbsolutePercentageError MeanIoU MeanMetricWrapper "
    "MeanPairwiseSquaredError MeanSquaredError MeanSquaredLogarithmicError MinMaxNorm Minimum "
    "MultiHeadAttention Multiply Nadam NonNeg Normalization OneHotIoU OneHotMeanIoU Ones "
    "Orthogonal OrthogonalRegularizer PReLU PearsonCorrelation Permute PiecewiseConstantDecay "
    "Poisson PolynomialDecay Precision PrecisionAtRecall R2Score RMSNormalization RMSprop "
    "RandomNormal RandomUniform ReLU Recall RecallAtPrecision RepeatVector Rescaling Reshape "
    "RootMeanSquaredError SGD SensitivityAtSpecificity SeparableConv Sequential SimpleRNN Softmax "
    "SparseCategoricalAccuracy SparseCategoricalCrossentropy SparseTopKCategoricalAccuracy "
    "SpatialDropout SpecificityAtSensitivity SquaredHinge Subtract Sum TimeDistributed "
    "TopKCategoricalAccuracy TrueNegatives TruePositives TruncatedNormal Tversky UnitNorm "
    "UnitNormalization UpSampling VarianceScaling ZeroPadding Zeros";

bool is_builtin(std::string name) {
  for (const char* rank : {"1D", "2D", "3D"}) {
    if (const size_t at = name.find(rank); at != std::string::npos) name.erase(at, 2);
  }
  return is_among(name, builtin_classes);
}

/// The name under which reel must know the object's class.
std::string registry_name(const Config& object) {
  const std::string& name = object.at("class_name").as_string();
  if (is_from_keras(object)) return name;
  const Config& registered = member(object, "registered_name");
  if (registered.is_string() && registered.as_string().contains('>')) {
    return registered.as_string();
  }
  // A user's own class "Dice" must not load as the built-in one.
  return is_builtin(name) ? "Custom>" + name : name;
}

/// Keras's Tversky loss gives each of these the other's meaning.
void swap_alpha_and_beta(Config& options) {
  Config alpha = options.at("alpha");
  options.set("alpha", options.at("beta"));
  options.set("beta", std::move(alpha));
}

Config import_dtype(const Config& policy) {
  const Config& name = policy.is_object() ? member(member(policy, "config"), "name") : policy;
  const bool is_plain =
      !policy.is_object() || is_among(class_of(policy), "DTypePolicy FloatDTypePolicy");
  if (!is_plain || (name.is_string() && name.as_string().contains('_'))) {
    fail<ValueError>("the dtype policy {} is not supported; only a single dtype is",
                     (is_plain ? name : member(policy, "class_name")).dump());
  }
  return name;
}

std::string_view module_of(std::string_view option) {
  if (option.ends_with("initializer")) return "keras.initializers";
  if (option.ends_with("regularizer")) return "keras.regularizers";
  if (option.ends_with("constraint")) return "keras.constraints";
  if (option == "learning_rate") return "keras.optimizers.schedules";
  return option == "fn" ? "keras.losses" : "keras.layers";
}

Config export_option(const std::string& name, const Config& value) {
  if (!class_of(value).empty()) return export_object(value, module_of(name));
  if (value == "<lambda>" && name.ends_with("activation")) {
    fail<ValueError>("a lambda cannot be saved unless it is given a name");
  }
  if (!value.is_list()) return value;
  if (name == "axis" && value.as_list().size() == 1) return value.as_list()[0];
  Config items = Config::list();
  for (const Config& item : value.as_list()) {
    const bool is_unknown = item == -1 && is_among(name, "noise_shape output_shape");
    items.push_back(is_unknown ? Config() : export_option(name, item));
  }
  const bool is_absent = items.as_list().empty() &&
                         is_among(name, "noise_shape shared_axes output_padding strides axis");
  return is_absent ? Config() : items;
}

}  // namespace

bool is_from_keras(const Config& object) {
  // Keras leaves the module out only of descriptions that it resolves among its own classes.
  const Config* module = object.find("module");
  return module == nullptr ||
         (module->is_string() && (*module == "keras" || module->as_string().starts_with("keras.")));
}

std::string_view without_package(std::string_view class_name) {
  return class_name.substr(class_name.rfind('>') + 1);
}

Config import_value(const Config& value) {
  const std::string_view kind = class_of(value);
  if (kind == "__lambda__")
    fail<ValueError>("a Python lambda is refused: no code in a file is run");
  if (kind == "function") return value.at("config");
  if (kind == "__numpy__" || kind == "__tensor__") return value.at("config").at("value");
  if (kind == "__tuple__") {
    const Config& items = value.at("config");
    return import_value(items.is_list() ? items : items.at("value"));
  }
  if (!kind.empty()) return import_object(value);
  if (value.is_list()) {
    Config items = Config::list();
    for (const Config& item : value.as_list()) items.push_back(import_value(item));
    return items;
  }
  if (!value.is_object()) return value;
  Config members = Config::object();
  for (size_t i = 0; i < value.keys().size(); ++i) {
    const std::string& key = value.keys()[i];
    with_context(key, [&] {
      members.append(key, (key == "dtype" ? import_dtype : import_value)(value.values()[i]));
    });
  }
  return members;
}

Config import_object(const Config& object) {
  const std::string name = registry_name(object);
  if (name == "Lambda") {
    fail<ValueError>(
        "a Python Lambda is refused: no code in a file is run. Make it a class of "
        "layer, and register one of that name in C++");
  }
  Config options = import_value(member(object, "config"));
  if (name == "Tversky") swap_alpha_and_beta(options);
  return Config::object({{"class_name", name}, {"config", std::move(options)}});
}

Config export_object(const Config& config, std::string_view module) {
  if (config.is_string()) return config;
  const std::string& name = config.at("class_name").as_string();
  const Config& given = config.at("config");
  if (name == "Crossentropy") return "crossentropy";
  if (name == "LossFunctionWrapper") {
    return Config::object({{"module", "builtins"},
                           {"class_name", "function"},
                           {"config", given.at("name")},
                           {"registered_name", "function"}});
  }
  if (is_among(name, "Lambda <lambda>")) {
    fail<ValueError>("a lambda cannot be saved unless it is given a class name");
  }
  if (is_among(name, "L2Loss LogPoisson MeanPairwiseSquaredError")) {
    fail<ValueError>("Keras has no {}", name);
  }

  Config options = Config::object();
  for (size_t i = 0; i < given.keys().size(); ++i) {
    const std::string& key = given.keys()[i];
    if (given.values()[i].is_null() && is_among(key, "dtype activity_regularizer")) continue;
    options.append(key, with_context(key, [&] { return export_option(key, given.values()[i]); }));
  }
  if (name == "Tversky") swap_alpha_and_beta(options);
  // These two classes do not take what all others do.
  if (name.starts_with("SpatialDropout")) options.take("trainable");
  if (name == "ActivityRegularization") options.take("activity_regularizer");
  const bool builtin = is_builtin(name);
  return Config::object({{"module", builtin ? Config(module) : Config()},
                         {"class_name", without_package(name)},
                         {"config", std::move(options)},
                         {"registered_name", builtin ? Config() : Config(name)}});
}

}  // namespace reel::keras
