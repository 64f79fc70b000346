#include "layer_table.hpp"

#include <reel/internal/fail.hpp>
#include <reel/layers.hpp>

namespace reel {

namespace {

using namespace layers;

/// Removes a constructor's argument from `options`, and returns it.
template <class T>
T take(Config& options, std::string_view name, std::optional<T> fallback = {}) {
  if (options.find(name) == nullptr) {
    if (!fallback) fail<ValueError>("the option \"{}\" is missing", name);
    return *fallback;
  }
  return with_context(name, [&] { return Codec<T>::decode(options.take(name)); });
}

/// Converts to the options of whichever class it is passed to.
struct Rest {
  template <HasOptions Options>
  operator Options() const {
    return from_config<Options>(options);
  }
  const Config& options;
};

// Each makes a Class from the arguments that its name says, and the rest of the options.
template <class Class, class Options>
Layer plain(Config& options) {
  return Class(from_config<Options>(options));
}

template <class Class, class T, detail::Word name>
Layer with(Config& options) {
  const T argument = take<T>(options, name.letters);
  return Class(argument, Rest{options});
}

template <class Class, class T, detail::Word name, int64_t fallback>
Layer with_optional(Config& options) {
  const T argument = take<T>(options, name.letters, T(fallback));
  return Class(argument, Rest{options});
}

template <class Class, class T1, detail::Word name1, class T2, detail::Word name2>
Layer with_two(Config& options) {
  const T1 first = take<T1>(options, name1.letters);
  const T2 second = take<T2>(options, name2.letters);
  return Class(first, second, Rest{options});
}

template <class Class>
constexpr auto with_filters = with_two<Class, int64_t, "filters", Dims, "kernel_size">;
template <class Class>
constexpr auto with_pool_size = with_optional<Class, Dims, "pool_size", 2>;
template <class Class>
constexpr auto with_rate = with<Class, double, "rate">;
template <class Class>
constexpr auto with_units = with<Class, int64_t, "units">;

Layer activity_regularization(Config& options) {
  const regularizers::L1L2Options penalty = {take<double>(options, "l1", 0),
                                             take<double>(options, "l2", 0)};
  return ActivityRegularization(penalty, Rest{options});
}

/// An option of Keras's that reel's classes lack.
struct ForeignOption {
  std::string_view name;
  /// The JSON of the value that asks for nothing, which null does too; or empty if no value changes
  /// the results.
  std::string_view harmless;
};
using ForeignOptions = std::span<const ForeignOption>;

constexpr ForeignOption of_kernels[] = {{"lora_rank", "null"},
                                        {"lora_alpha", ""},
                                        {"quantization_config", "null"},
                                        {"gptq_unpacked_column_size", "null"}};
constexpr ForeignOption of_images[] = {
    {"data_format", R"("channels_last")"}, {"lora_rank", "null"}, {"lora_alpha", ""}};
constexpr ForeignOption of_batch_normalization[] = {
    {"renorm", "false"}, {"renorm_clipping", ""}, {"renorm_momentum", ""}};
constexpr ForeignOption of_layer_normalization[] = {{"rms_scaling", "false"}};
constexpr ForeignOption of_recurrence[] = {{"unroll", ""}, {"use_cudnn", ""}};
constexpr ForeignOption of_attention[] = {{"flash_attention", ""}};
constexpr ForeignOption of_spatial_dropout[] = {{"data_format", R"("channels_last")"},
                                                {"noise_shape", ""}};

struct Row {
  std::string_view class_name;
  Layer (*make)(Config& options);
  ForeignOptions foreign{};
};

constexpr Row rows[] = {
    {"Activation", with<layers::Activation, reel::Activation, "activation">},
    {"ActivityRegularization", activity_regularization},
    {"Add", plain<Add, LayerOptions>},
    {"AdditiveAttention", plain<AdditiveAttention, AdditiveAttentionOptions>},
    {"AlphaDropout", with_rate<AlphaDropout>},
    {"Attention", plain<Attention, LuongAttentionOptions>},
    {"Average", plain<Average, LayerOptions>},
    {"AveragePooling1D", with_pool_size<AveragePooling1D>, of_images},
    {"AveragePooling2D", with_pool_size<AveragePooling2D>, of_images},
    {"AveragePooling3D", with_pool_size<AveragePooling3D>, of_images},
    {"BatchNormalization", plain<BatchNormalization, BatchNormalizationOptions>,
     of_batch_normalization},
    {"Bidirectional", with<Bidirectional, Layer, "layer">},
    {"Concatenate", plain<Concatenate, ConcatenateOptions>},
    {"Conv1D", with_filters<Conv1D>, of_images},
    {"Conv1DTranspose", with_filters<Conv1DTranspose>, of_images},
    {"Conv2D", with_filters<Conv2D>, of_images},
    {"Conv2DTranspose", with_filters<Conv2DTranspose>, of_images},
    {"Conv3D", with_filters<Conv3D>, of_images},
    {"Conv3DTranspose", with_filters<Conv3DTranspose>, of_images},
    {"Cropping1D", with_optional<Cropping1D, Margins, "cropping", 1>},
    {"Cropping2D", with_optional<Cropping2D, Margins, "cropping", 0>, of_images},
    {"Cropping3D", with_optional<Cropping3D, Margins, "cropping", 1>, of_images},
    {"Dense", with_units<Dense>, of_kernels},
    {"DepthwiseConv1D", with<DepthwiseConv1D, Dims, "kernel_size">, of_images},
    {"DepthwiseConv2D", with<DepthwiseConv2D, Dims, "kernel_size">, of_images},
    {"Dot", with<Dot, Dims, "axes">},
    {"Dropout", with_rate<Dropout>},
    {"ELU", plain<ELU, ELUOptions>},
    {"EinsumDense", with_two<EinsumDense, std::string, "equation", Shape, "output_shape">,
     of_kernels},
    {"Embedding", with_two<Embedding, int64_t, "input_dim", int64_t, "output_dim">, of_kernels},
    {"Flatten", plain<Flatten, LayerOptions>, of_images},
    {"GRU", with_units<GRU>, of_recurrence},
    {"GaussianDropout", with_rate<GaussianDropout>},
    {"GaussianNoise", with<GaussianNoise, double, "stddev">},
    {"GlobalAveragePooling1D", plain<GlobalAveragePooling1D, GlobalPoolingOptions>, of_images},
    {"GlobalAveragePooling2D", plain<GlobalAveragePooling2D, GlobalPoolingOptions>, of_images},
    {"GlobalAveragePooling3D", plain<GlobalAveragePooling3D, GlobalPoolingOptions>, of_images},
    {"GlobalMaxPooling1D", plain<GlobalMaxPooling1D, GlobalPoolingOptions>, of_images},
    {"GlobalMaxPooling2D", plain<GlobalMaxPooling2D, GlobalPoolingOptions>, of_images},
    {"GlobalMaxPooling3D", plain<GlobalMaxPooling3D, GlobalPoolingOptions>, of_images},
    {"GroupNormalization", plain<GroupNormalization, GroupNormalizationOptions>},
    {"Identity", plain<Identity, LayerOptions>},
    {"LSTM", with_units<LSTM>, of_recurrence},
    {"LayerNormalization", plain<LayerNormalization, LayerNormalizationOptions>,
     of_layer_normalization},
    {"LeakyReLU", plain<LeakyReLU, LeakyReLUOptions>},
    {"Masking", plain<Masking, MaskingOptions>},
    {"MaxPooling1D", with_pool_size<MaxPooling1D>, of_images},
    {"MaxPooling2D", with_pool_size<MaxPooling2D>, of_images},
    {"MaxPooling3D", with_pool_size<MaxPooling3D>, of_images},
    {"Maximum", plain<Maximum, LayerOptions>},
    {"Minimum", plain<Minimum, LayerOptions>},
    {"MultiHeadAttention", with_two<MultiHeadAttention, int64_t, "num_heads", int64_t, "key_dim">,
     of_attention},
    {"Multiply", plain<Multiply, LayerOptions>},
    {"Normalization", plain<Normalization, NormalizationOptions>},
    {"PReLU", plain<PReLU, PReLUOptions>},
    {"Permute", with<Permute, Dims, "dims">},
    {"RMSNormalization", plain<RMSNormalization, RMSNormalizationOptions>},
    {"ReLU", plain<ReLU, ReLUOptions>},
    {"RepeatVector", with<RepeatVector, int64_t, "n">},
    {"Rescaling", with<Rescaling, Numbers, "scale">},
    {"Reshape", with<Reshape, Shape, "target_shape">},
    {"SeparableConv1D", with_filters<SeparableConv1D>, of_images},
    {"SeparableConv2D", with_filters<SeparableConv2D>, of_images},
    {"SimpleRNN", with_units<SimpleRNN>, of_recurrence},
    {"Softmax", plain<Softmax, SoftmaxOptions>},
    {"SpatialDropout1D", with_rate<SpatialDropout1D>, of_spatial_dropout},
    {"SpatialDropout2D", with_rate<SpatialDropout2D>, of_spatial_dropout},
    {"SpatialDropout3D", with_rate<SpatialDropout3D>, of_spatial_dropout},
    {"Subtract", plain<Subtract, LayerOptions>},
    {"TimeDistributed", with<TimeDistributed, Layer, "layer">},
    {"UnitNormalization", plain<UnitNormalization, UnitNormalizationOptions>},
    {"UpSampling1D", with_optional<UpSampling1D, Dims, "size", 2>},
    {"UpSampling2D", with_optional<UpSampling2D, Dims, "size", 2>, of_images},
    {"UpSampling3D", with_optional<UpSampling3D, Dims, "size", 2>, of_images},
    {"ZeroPadding1D", with_optional<ZeroPadding1D, Margins, "padding", 1>, of_images},
    {"ZeroPadding2D", with_optional<ZeroPadding2D, Margins, "padding", 1>, of_images},
    {"ZeroPadding3D", with_optional<ZeroPadding3D, Margins, "padding", 1>, of_images},
};

void remove_foreign(Config& options, ForeignOptions foreign) {
  for (const ForeignOption& option : foreign) {
    const Config value = options.take(option.name);
    if (!value.is_null() && !option.harmless.empty() && value.dump() != option.harmless) {
      fail<ValueError>("{} is {}, but only {} is supported", option.name, value.dump(),
                       option.harmless);
    }
  }
}

}  // namespace

Layer detail::make_builtin(std::string_view class_name, Config options) {
  for (const Row& row : rows) {
    if (row.class_name != class_name) continue;
    return with_context(class_name, [&] {
      remove_foreign(options, row.foreign);
      return row.make(options);
    });
  }
  return {};
}

}  // namespace reel
