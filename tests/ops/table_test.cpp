#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <reel/autograd.hpp>
#include <reel/fmt.hpp>
#include <reel/kernels/launch.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

constexpr int64_t usual_n = 5;

const Rows& table() {
  static const Rows all =
      joined({elementwise_rows(), reduction_rows(), shape_rows(), indexing_rows(), product_rows(),
              network_rows(), recurrent_rows(), window_rows(), random_rows()});
  return all;
}

Shape with_n(Shape shape, int64_t size) {
  std::ranges::replace(shape, n, size);
  return shape;
}

std::vector<Spec> specs_of(const Tensors& tensors) {
  std::vector<Spec> specs;
  for (const Tensor& each : tensors) specs.push_back(each.spec());
  return specs;
}

/// A row, ready to run.
class Trial {
 public:
  explicit Trial(const Row& of)
      : row(of), op(schema(of.op)), attributes(Config::parse(of.attributes)) {}

  /// Seeded values that float32 holds exactly, so that float64 runs see the same ones.
  Tensor input(size_t index, const Shape& shape, int64_t size, DType dtype) const {
    const Argument& argument = row.arguments[index];
    const double high = argument.dtype && argument.high == n ? size : argument.high;
    std::minstd_rand engine(1 + 1000 * index + size);
    engine.discard(2);
    Array array{shape, Lane(shape.product())};
    for (double& value : array.values) {
      value = argument.low + (high - argument.low) * 0x1p-31 * static_cast<double>(engine());
      value = argument.dtype ? std::floor(value) : static_cast<float>(value);
    }
    return tensor_of(array, dtype);
  }
  Tensors inputs(int64_t size, DType dtype = DType::float32) const {
    Tensors all;
    for (const Argument& argument : row.arguments) {
      all.push_back(
          input(all.size(), with_n(argument.shape, size), size, argument.dtype.value_or(dtype)));
    }
    return all;
  }
  std::vector<Spec> specs(int64_t size) const {
    std::vector<Spec> all;
    all.reserve(row.arguments.size());
    for (const Argument& argument : row.arguments) {
      all.push_back({with_n(argument.shape, size), argument.dtype.value_or(DType::float32)});
    }
    return all;
  }

  Tensors call(const Tensors& arguments) const { return op.call(arguments, attributes); }
  /// The results through which gradients should flow.
  Tensors differentiable(const Tensors& arguments) const {
    Tensors results = call(arguments);
    results.resize(results.size() - row.limits.constant_results);
    std::erase_if(results, [](const Tensor& each) { return !is_float(each.dtype()); });
    return results;
  }
  /// The gradients of the float inputs, for fixed gradients of the results.
  Tensors gradients(const Tensors& arguments) const {
    GradientTape tape;
    Tensors sources = arguments;
    std::erase_if(sources, [](const Tensor& each) { return !is_float(each.dtype()); });
    for (const Tensor& source : sources) tape.watch(source);
    const Tensors results = differentiable(arguments);
    if (results.empty()) return {};
    Tensors weights;
    for (const Tensor& result : results) {
      random::Generator generator{weights.size()};
      weights.push_back(random::uniform(result.shape(), {.minval = -1, .generator = &generator}));
    }
    return tape.gradient(results, sources,
                         {.output_gradients = weights, .unconnected_gradients = Unconnected::zero});
  }
  Tensors results_and_gradients(const Tensors& arguments) const {
    Tensors all = call(arguments);
    for (const Tensor& gradient : gradients(arguments)) all.push_back(gradient);
    return all;
  }

  Arrays expected(const Tensors& arguments) const {
    Arrays in;
    for (const Tensor& argument : arguments) in.push_back(array_of(argument));
    return row.reference(in);
  }
  /// Checks the results, whose dtype is `dtype` unless the reference gives one, and `infer`.
  void check_values(const Tensors& arguments, DType dtype) const {
    const Tensors results = call(arguments);
    const Arrays wanted = expected(arguments);
    REQUIRE(results.size() == wanted.size());
    const double tolerance = dtype == DType::float64 ? 1e-12 : 4e-6;
    for (size_t i = 0; i < results.size(); ++i) {
      CHECK_CLOSE(results[i], tensor_of(wanted[i], wanted[i].dtype.value_or(dtype)), tolerance,
                  tolerance);
    }
    CHECK((op.infer(specs_of(arguments), attributes) == specs_of(results)));
  }

  const Row& row;
  const Schema& op;
  const Config attributes;
};

void for_each_row(const std::function<void(const Trial&)>& check) {
  for (const Row& row : table()) {
    const std::string label = fmt::format("{} {}", row.op, row.attributes);
    INFO(label);
    CHECK(error_of([&] { check(Trial(row)); }) == "(no error)");
  }
}

void check_all_close(const Tensors& actual, const Tensors& expected) {
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    CHECK_CLOSE(actual[i], cast(expected[i], actual[i].dtype()), 2e-5, 2e-5);
  }
}

/// The same values in other layouts: transposed, reversed, and with gaps.
Tensors views_of(const Tensor& x) {
  const Tensor doubled = stack({zeros_like(x), x}, -1);
  return {transpose(contiguous(transpose(x))), flip(contiguous(flip(x))), doubled(ellipsis, 1)};
}

bool have_same_bits(const Tensor& a, const Tensor& b) {
  return a.spec() == b.spec() && std::memcmp(contiguous(a).raw_data(), contiguous(b).raw_data(),
                                             a.size() * size_of(a.dtype())) == 0;
}

/// The least power of two for `n` at which some input or result is work for several tasks.
int64_t n_that_splits(const Trial& trial) {
  constexpr int64_t enough = 3 * kernels::task_elements;
  int64_t size = 64;
  for (; size < enough; size *= 2) {
    std::vector<Spec> specs = trial.specs(size);
    for (const Spec& result : trial.op.infer(specs, trial.attributes)) specs.push_back(result);
    for (const Spec& spec : specs) {
      if (spec.shape.product() >= enough) return size;
    }
  }
  return size;
}

/// Checks one mixture of dtypes: that it is refused, or else gives the right values.
void check_dtypes(const Trial& trial, const Tensors& arguments) {
  bool is_allowed = true;
  double tolerance = 1e-5;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DType dtype = arguments[i].dtype();
    is_allowed &= trial.op.inputs[trial.op.variadic ? 0 : i].dtypes.contains(dtype);
    if (is_half(dtype)) tolerance = dtype == DType::float16 ? 2e-3 : 2e-2;
  }
  if (!is_allowed) {
    CHECK_THROWS_AS(trial.call(arguments), DTypeError);
    return;
  }
  const Tensors results = trial.call(arguments);
  CHECK((trial.op.infer(specs_of(arguments), trial.attributes) == specs_of(results)));
  const Arrays wanted = trial.expected(arguments);
  for (size_t i = 0; i < results.size(); ++i) {
    // By way of int64, uint8 wraps as its arithmetic does.
    const DType dtype = results[i].dtype();
    const Tensor exact = tensor_of(wanted[i], dtype == DType::uint8 ? DType::int64 : dtype);
    CHECK_CLOSE(results[i], cast(exact, dtype), is_float(dtype) ? tolerance : 0, tolerance);
  }
}

}  // namespace

TEST_CASE("every op has a row") {
  for (const Schema& op : schemas()) {
    const auto is_for_op = [&](const Row& row) { return row.op == op.name; };
    CHECK_MESSAGE(std::ranges::any_of(table(), is_for_op), std::string(op.name));
  }
}

TEST_CASE("values match the reference, and float32 gradients float64 ones, at every tail length") {
  std::vector<int64_t> sizes = {32, 33, 67};
  for (int64_t size = 0; size <= 17; ++size) sizes.push_back(size);
  for_each_row([&](const Trial& trial) {
    for (const int64_t size : sizes) {
      CAPTURE(size);
      const Tensors narrow = trial.inputs(size);
      if (size < trial.row.limits.least_n) {
        CHECK_ERROR(trial.row.op, trial.call(narrow));
        continue;
      }
      const Tensors wide = trial.inputs(size, DType::float64);
      trial.check_values(narrow, DType::float32);
      trial.check_values(wide, DType::float64);
      check_all_close(trial.gradients(narrow), trial.gradients(wide));
    }
  });
}

TEST_CASE("first and second derivatives match finite differences") {
  for_each_row([](const Trial& trial) {
    const Tensors inputs = trial.inputs(usual_n, DType::float64);
    if (trial.gradients(inputs).empty()) return;
    const auto function = [&](const Tensors& arguments) { return trial.differentiable(arguments); };
    CHECK(check_gradients(function, inputs, {.order = 2, .most_elements = 10}).failure == "");
  });
}

TEST_CASE("inputs of rank 0 are taken or refused") {
  for_each_row([](const Trial& trial) {
    Tensors scalars;
    for (const Spec& spec : trial.specs(1)) {
      scalars.push_back(trial.input(scalars.size(), {}, 1, spec.dtype));
    }
    if (!trial.row.limits.takes_scalars) {
      CHECK_ERROR(trial.row.op, trial.call(scalars));
      return;
    }
    trial.check_values(scalars, DType::float32);
    for (const Tensor& gradient : trial.gradients(scalars)) CHECK(gradient.rank() == 0);
  });
}

TEST_CASE("views give what their contiguous copies give") {
  for_each_row([](const Trial& trial) {
    const Tensors inputs = trial.inputs(19);
    const Tensors expected = trial.results_and_gradients(inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      Tensors changed = inputs;
      for (const Tensor& view : views_of(inputs[i])) {
        INFO("input ", i, " with strides ", view.strides());
        changed[i] = view;
        check_all_close(trial.results_and_gradients(changed), expected);
      }
      for (int axis = 0; axis < inputs[i].rank(); ++axis) {
        INFO("input ", i, " broadcast along axis ", axis);
        changed[i] = inputs[i].view(inputs[i].shape(), inputs[i].strides().with(axis, 0));
        const Tensors actual = trial.results_and_gradients(changed);
        changed[i] = contiguous(changed[i]);
        check_all_close(actual, trial.results_and_gradients(changed));
      }
    }
  });
}

TEST_CASE("one thread and several give the same bits") {
  for_each_row([](const Trial& trial) {
    const Tensors inputs = trial.inputs(n_that_splits(trial) + 3);
    const auto on_threads = [&](int count) {
      const ThreadCount threads(count);
      return trial.results_and_gradients(inputs);
    };
    const Tensors one = on_threads(1);
    const Tensors several = on_threads(3);
    for (size_t i = 0; i < one.size(); ++i) CHECK_MESSAGE(have_same_bits(one[i], several[i]), i);
  });
}

TEST_CASE("each allowed dtype gives the right values, and each other one is refused") {
  for_each_row([](const Trial& trial) {
    const Tensors usual = trial.inputs(usual_n);
    for (const DType dtype : all_dtypes) {
      CAPTURE(dtype);
      check_dtypes(trial, trial.inputs(usual_n, dtype));
      for (size_t i = 0; i < usual.size(); ++i) {
        INFO("only input ", i);
        Tensors mixed = usual;
        mixed[i] = trial.input(i, usual[i].shape(), usual_n, dtype);
        check_dtypes(trial, mixed);
      }
    }
  });
}

TEST_CASE("an integer input gives the others the gradients that its float copy gives them") {
  for_each_row([](const Trial& trial) {
    const Tensors usual = trial.inputs(usual_n);
    for (size_t i = 0; i < usual.size() && usual.size() > 1; ++i) {
      const Parameter& parameter = trial.op.inputs[trial.op.variadic ? 0 : i];
      if (trial.row.arguments[i].dtype || !parameter.dtypes.contains(DType::uint8)) continue;
      CAPTURE(i);
      Tensors mixed = usual;
      // Large enough that a square or a sum would wrap.
      mixed[i] = full(usual[i].shape(), 130, DType::uint8);
      if (trial.differentiable(mixed).empty()) continue;
      const Tensors actual = trial.gradients(mixed);
      mixed[i] = cast(mixed[i], DType::float32);
      Tensors expected = trial.gradients(mixed);
      const auto is_source = [](const Tensor& each) { return is_float(each.dtype()); };
      expected.erase(expected.begin() + std::count_if(usual.begin(), usual.begin() + i, is_source));
      check_all_close(actual, expected);
    }
  });
}

TEST_CASE("a call on placeholders of unknown size infers its results, and can be replayed") {
  for_each_row([](const Trial& trial) {
    Tensors placeholders;
    for (const Spec& spec : trial.specs(unknown)) placeholders.push_back(Tensor::placeholder(spec));
    const Tensors outputs = trial.call(placeholders);
    const Tensors inputs = trial.inputs(usual_n);
    const Tensors results = trial.call(inputs);
    REQUIRE(outputs.size() == results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      Spec known = outputs[i].spec();
      REQUIRE(known.shape.rank() == results[i].rank());
      for (int axis = 0; axis < results[i].rank(); ++axis) {
        if (known.shape[axis] == unknown) known.shape[axis] = results[i].shape(axis);
      }
      CHECK((known == results[i].spec()));
    }
    // A saved model has only the name and the attributes, as text.
    const std::shared_ptr<const Call> call = outputs[0].origin();
    check_all_close(schema(call->name()).call(inputs, Config::parse(call->attributes().dump())),
                    results);
  });
}

}  // namespace reel::testing
