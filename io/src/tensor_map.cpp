#include <reel/internal/reader.hpp>
#include <reel/io/tensor_map.hpp>

namespace reel::io {

const Tensor& TensorMap::at(const std::string& name) const {
  if (const auto found = find(name); found != end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : *this) names.push_back(entry.first);
  fail<ValueError>("there is no tensor {}; there are {}", excerpt(name), excerpts(names));
}

}  // namespace reel::io
