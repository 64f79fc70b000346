#include <algorithm>
#include <cctype>
#include <reel/internal/descriptions.hpp>
#include <reel/layers/dense.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

constexpr size_t absent = std::string::npos;

/// The letters of "input,kernel->output". The input and the output may both start, or both end,
/// with "...".
struct Equation {
  explicit Equation(const std::string& text) {
    const size_t comma = text.find(',');
    const size_t arrow = text.find("->");
    if (comma < arrow && arrow != absent) {
      input = text.substr(0, comma);
      kernel = text.substr(comma + 1, arrow - comma - 1);
      output = text.substr(arrow + 2);
    }
    dots_first = input.starts_with("...") && output.starts_with("...");
    dots_last = !dots_first && input.ends_with("...") && output.ends_with("...");
    for (std::string* term : {&input, &output}) {
      if (dots_first || dots_last) term->erase(dots_first ? 0 : term->size() - 3, 3);
    }
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
    for (const std::string& term : {input, kernel, output}) {
      if (term.empty() || !std::ranges::all_of(term, is_letter)) {
        fail<ValueError>(
            R"(EinsumDense: the equation "{}" is not like "ab,bc->ac", "...b,bc->...c" or "ab...,bc->ac...")",
            text);
      }
    }
  }

  /// How many of the input's last axes meet the kernel's first, if that is all that the equation
  /// does; and otherwise 0.
  int plain_contraction() const {
    for (size_t count = 1; !dots_last && count <= std::min(input.size(), kernel.size()); ++count) {
      if (input.ends_with(kernel.substr(0, count)) &&
          output == input.substr(0, input.size() - count) + kernel.substr(count) &&
          input.find_first_of(kernel.substr(count)) == absent) {
        return static_cast<int>(count);
      }
    }
    return 0;
  }

  std::string input;
  std::string kernel;
  std::string output;
  bool dots_first;
  bool dots_last;
};

/// `initializer`, for a kernel whose axes in `inputs` are summed over and whose others are outputs.
/// One that scales by the numbers of inputs and outputs gets them from a matrix.
Initializer with_fans(const Initializer& initializer, const Dims& inputs, const Dims& outputs) {
  const Config options = initializer.config().at("config");
  const Config* given = options.find("input_axes");
  if (given == nullptr || !(given->is_null() || options.at("output_axes").is_null())) {
    return initializer;
  }
  return [=](const Shape& shape, DType dtype) {
    const Dims order = inputs.followed_by(outputs);
    Shape sorted;
    for (const int64_t axis : order) sorted.push_back(shape[axis]);
    const Tensor matrix = initializer(
        {sorted.product(0, inputs.rank()), sorted.product(inputs.rank(), sorted.rank())}, dtype);
    Dims back = order;
    for (int i = 0; i < order.rank(); ++i) back[order[i]] = i;
    return transpose(reshape(matrix, sorted), back);
  };
}

class EinsumDenseLayer final : public Builtin {
 public:
  EinsumDenseLayer(const std::string& text, const Shape& output_shape,
                   const EinsumDenseOptions& options)
      : Builtin({"EinsumDense",
                 options,
                 {{"equation", text}, {"output_shape", detail::describe_shape(output_shape)}}},
                {.cast = LayerTraits::Cast::all, .min_rank = 1}),
        text_(text),
        equation_(text),
        contracted_(equation_.plain_contraction()),
        // Unless "..." covers it, the batch axis has a letter but no place in `output_shape`.
        output_shape_(output_shape.rank() < std::ssize(equation_.output)
                          ? output_shape.inserted(0, unknown)
                          : output_shape),
        options_(options) {
    if (output_shape_.rank() != std::ssize(equation_.output)) {
      fail<ValueError>("EinsumDense: output_shape {} does not fit the equation \"{}\"",
                       output_shape, text);
    }
  }

  void build(const Shape& input) override {
    const int elided = input.rank() - static_cast<int>(equation_.input.size());
    if (elided < 0 || (elided > 0 && !equation_.dots_first && !equation_.dots_last)) {
      fail<ShapeError>("the input has shape {}, which does not fit \"{}\"",
                       detail::shape_text(input), text_);
    }
    Shape kernel;
    Dims summed;
    Dims kept;
    for (const char letter : equation_.kernel) {
      (equation_.output.find(letter) == absent ? summed : kept).push_back(kernel.rank());
      kernel.push_back(size_of(letter, input));
    }
    kernel_ = add_weight("kernel", kernel,
                         {with_fans(options_.kernel_initializer, summed, kept),
                          options_.kernel_regularizer, options_.kernel_constraint});
    if (options_.bias_axes) {
      bias_ = add_bias(
          bias_shape(input).followed_by(Shape::filled(equation_.dots_last ? elided : 0, 1)),
          options_);
    }
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    const Shape& kernel = kernel_.shape();
    const Shape units = kernel.slice(contracted_, kernel.rank());
    const int free = x.rank() - contracted_;
    if (contracted_ == 0 || (bias_.defined() && bias_.shape() != units)) {
      Tensor product = einsum(text_, x, kernel_);
      if (bias_.defined()) product += bias_;
      return activate(options_.activation, std::move(product), context);
    }
    const int64_t inputs = kernel.product(0, contracted_);
    const Shape leading = x.shape().slice(0, free);
    return activate_fused(options_.activation, context, [&](FusedActivation fused) {
      const Tensor product = dense(
          reshape(x, leading.followed_by(inputs)), reshape(kernel_, {inputs, units.product()}),
          bias_.defined() ? reshape(bias_, units.product()) : Tensor(), fused);
      return reshape(product, leading.followed_by(units));
    });
  }

 private:
  int64_t size_of(char letter, const Shape& input) {
    const size_t in_output = equation_.output.find(letter);
    const int64_t stated = in_output == absent ? unknown : output_shape_[in_output];
    const size_t in_input = equation_.input.find(letter);
    if (in_input == absent) {
      if (stated <= 0)
        fail<ValueError>("nothing gives a size to axis '{}' of \"{}\"", letter, text_);
      return stated;
    }
    const auto axis = static_cast<int64_t>(in_input);
    const int64_t size =
        fixed_size(input, equation_.dots_first ? axis - std::ssize(equation_.input) : axis);
    if (stated != unknown && stated != size) {
      fail<ShapeError>("axis '{}' has size {} in the input, but {} in output_shape", letter, size,
                       stated);
    }
    return size;
  }

  /// The output's axes from the first that the bias has, with size 1 for those that it lacks.
  Shape bias_shape(const Shape& input) {
    const std::string& letters = *options_.bias_axes;
    if (letters.empty() || letters.find_first_not_of(equation_.output) != absent) {
      fail<ValueError>(R"(bias_axes "{}" are not among the output's, "{}")", letters,
                       equation_.output);
    }
    Shape shape;
    for (const char letter : equation_.output.substr(equation_.output.find_first_of(letters))) {
      shape.push_back(letters.find(letter) == absent ? 1 : size_of(letter, input));
    }
    return shape;
  }

  std::string text_;
  Equation equation_;
  int contracted_;
  Shape output_shape_;
  EinsumDenseOptions options_;
  Variable kernel_;
  Variable bias_;
};

}  // namespace

EinsumDense::EinsumDense(const std::string& equation, const Shape& output_shape,
                         const EinsumDenseOptions& options)
    : Layer(EinsumDenseLayer(equation, output_shape, options)) {}

}  // namespace reel::layers
