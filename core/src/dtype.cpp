#include <ostream>
#include <reel/core/dtype.hpp>
#include <reel/core/scalar.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {
constexpr std::string_view names[] = {"bool",    "uint8",    "int32",   "int64",
                                      "float16", "bfloat16", "float32", "float64"};
}  // namespace

std::string_view to_string(DType dtype) { return names[static_cast<int>(dtype)]; }

DType parse_dtype(std::string_view name) {
  for (const DType dtype : all_dtypes) {
    if (to_string(dtype) == name) return dtype;
  }
  fail<DTypeError>(
      "there is no dtype \"{}\": the dtypes are bool, uint8, int32, int64, float16, bfloat16, "
      "float32 and float64",
      name);
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

void Scalar::store(DType dtype, void* element) const {
  with_type(dtype, [&]<class T>() {
    *static_cast<T*>(element) = is_float(dtype_) ? convert<T>(real_) : convert<T>(integer_);
  });
}

}  // namespace reel
