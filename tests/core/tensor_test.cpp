#include <bit>
#include <cmath>
#include <reel/fmt.hpp>

#include "support/testing.hpp"

using namespace reel;

TEST_CASE("a tensor knows its layout") {
  const Tensor x = tensor<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK(x.shape() == Shape{2, 3});
  CHECK(x.strides() == Strides{3, 1});
  CHECK(x.shape(-1) == 3);
  CHECK(x.size() == 6);
  CHECK(x.device() == Device::cpu);
  CHECK(x.is_contiguous());
  CHECK_FALSE(transpose(x).is_contiguous());
  CHECK(transpose(x).to_vector<int32_t>() == std::vector<int32_t>{1, 4, 2, 5, 3, 6});
}

TEST_CASE("every dtype holds values and converts on the way out") {
  for (const DType dtype : all_dtypes) {
    CHECK(parse_dtype(to_string(dtype)) == dtype);
    CHECK(ones({3}, dtype).to_vector<double>() == std::vector<double>{1, 1, 1});
  }
  CHECK(size_of(DType::bool_) == 1);
  CHECK(size_of(DType::int64) == 8);
  CHECK(size_of(DType::bfloat16) == 2);
  CHECK(tensor<double>({NAN, 1e30, -1e30, -2.9}).to_vector<int32_t>() ==
        std::vector<int32_t>{0, INT32_MAX, INT32_MIN, -2});
  CHECK_ERROR("no dtype \"float\"", parse_dtype("float"));
}

TEST_CASE("every half-precision value survives a trip through float") {
  int changed = 0;
  for (uint32_t pattern = 0; pattern <= UINT16_MAX; ++pattern) {
    const auto survives = [&]<class Half>(Half) {
      const auto wide = static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(pattern)));
      return std::isnan(wide) ? std::isnan(static_cast<float>(Half(wide)))
                              : std::bit_cast<uint16_t>(Half(wide)) == pattern;
    };
    changed += survives(Float16()) && survives(BFloat16()) ? 0 : 1;
  }
  CHECK(changed == 0);
}

TEST_CASE("half precision rounds to nearest, ties to even") {
  CHECK(Float16(2049) == 2048);
  CHECK(Float16(2051) == 2052);
  CHECK(Float16(65519) == 65504);
  CHECK(Float16(65520) == INFINITY);
  CHECK(Float16(0x1p-25F) == 0);
  CHECK(Float16(0x1.8p-24F) == 0x1p-23F);
  CHECK(BFloat16(257) == 256);
  CHECK(BFloat16(259) == 260);
}

TEST_CASE("C++ numbers are weakly typed") {
  CHECK((ones({1}, DType::float16) * 0.5).dtype() == DType::float16);
  CHECK((ones({1}, DType::uint8) + 1).dtype() == DType::uint8);
  CHECK((ones({1}, DType::int32) * 0.5).dtype() == DType::float32);
  CHECK((ones({1}, DType::uint8) + 300).item<int32_t>() == 301);
  CHECK((ones({1}, DType::float64) * 0.1).item<double>() == 0.1);
}

TEST_CASE("misuse of a tensor is an error") {
  CHECK_ERROR("undefined", Tensor().shape());
  CHECK_ERROR("has 2 elements, not one", ones({2}).item<float>());
  CHECK_ERROR("float32 tensor as int32", ones({2}).data<int32_t>());
  CHECK_ERROR("negative size", zeros({2, -3}));
  CHECK_ERROR("too many elements", zeros({int64_t{1} << 40, int64_t{1} << 40}));
  CHECK_ERROR("at most 8 axes", expand_dims(zeros(Shape::filled(8, 1)), 0));
  Tensor x = ones({2});
  const Tensor copy = x;  // NOLINT(performance-unnecessary-copy-initialization)
  CHECK_ERROR("shared or borrowed", x.mutable_data<float>());
}

TEST_CASE("an op overwrites a temporary, but nothing that is still held or borrowed") {
  const std::vector<float> buffer(4096, 1);
  const Tensor held = ones({4096});
  CHECK_SAME(wrap(buffer, {4096}) + 1, reshape(held, {4096}) + 1);
  CHECK(buffer[0] == 1);
  CHECK_SAME(held, ones({4096}));

  Tensor temporary = ones({4096});
  const void* place = temporary.raw_data();
  CHECK(exp(std::move(temporary) * 2 + held).raw_data() == place);
}

TEST_CASE("a placeholder has a shape, a dtype and a history, but no values") {
  const Tensor x = Tensor::placeholder({{unknown, 4, 5}, DType::float16});
  const Tensor y = sum(x * 2, 1);
  CHECK(y.spec() == Spec{{unknown, 5}, DType::float16});
  CHECK(y.origin()->name() == "sum");
  CHECK(y.origin()->attributes().dump() == R"({"axis":1,"keepdims":false})");
  CHECK_SAME(y.origin()->run(Tensors{ones({1, 2})})[0], tensor<float>({2}));
  CHECK_ERROR("has no values", y.to_vector<float>());
  CHECK_ERROR("cannot broadcast [None, 4, 5] with [3]", x + ones({3}));
}

TEST_CASE("tensors print as in NumPy") {
  CHECK(to_string(tensor<float>({1, -2.5, 3, 40}, {2, 2})) == "[[ 1.  -2.5]\n [ 3.  40. ]]");
  CHECK(to_string(tensor<bool>({true, false})) == "[ True False]");
  CHECK(to_string(tensor<double>({1e-9, 2.5})) == "[1.0e-09 2.5e+00]");
  CHECK(to_string(tensor<float>({0.1, NAN, -INFINITY})) == "[ 0.1  nan -inf]");
  CHECK(to_string(zeros({2, 1, 1}, DType::int32)) == "[[[0]]\n\n [[0]]]");
  CHECK(to_string(arange(2000)) == "[   0    1    2 ... 1997 1998 1999]");
  CHECK(to_string(tensor(2.0)) == "2.0");
  CHECK(fmt::format("{} {:>8}", Shape{2, 3}, DType::int64) == "[2, 3]    int64");
}

TEST_CASE("an elementwise result lies as its transposed inputs do") {
  const Tensor x = transpose(testing::sample({3, 4, 5}, 1), {2, 0, 1});
  const Tensor y = exp(x) * x + ones({4});
  CHECK(y.strides() == x.strides());
  CHECK_SAME(y, exp(contiguous(x)) * contiguous(x) + 1);
  CHECK((x + contiguous(x)).is_contiguous());
}
