// Fashion-MNIST: 70,000 grey pictures of clothes, 28 by 28, in ten classes.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <reel/fmt.hpp>
#include <reel/reel.hpp>

namespace fashion_mnist {

inline constexpr const char* default_folder = "/usr/share/datasets/fashion-mnist";
inline constexpr int classes = 10;

struct Split {
  reel::Tensor images;  // uint8 [count, 28, 28]
  reel::Tensor labels;  // uint8 [count]
};

/// The IDX file `name`, or else `name`.gz.
inline reel::Tensor load_array(const std::filesystem::path& folder, const std::string& name) {
  for (const std::filesystem::path& path : {folder / name, folder / (name + ".gz")}) {
    if (exists(path)) return reel::io::load_idx(path);
  }
  throw reel::FileError(fmt::format(
      "{0} holds neither {1} nor {1}.gz; install dataset-fashion-mnist, or give --data DIR",
      folder.string(), name));
}

/// `prefix` is "train" or "t10k".
inline Split load(const std::filesystem::path& folder, const std::string& prefix) {
  Split split{load_array(folder, prefix + "-images-idx3-ubyte"),
              load_array(folder, prefix + "-labels-idx1-ubyte")};
  if (split.labels.rank() != 1 || split.labels.size() == 0 ||
      split.images.shape() != reel::Shape{split.labels.size(), 28, 28}) {
    throw reel::FileError(fmt::format(
        "{}: the {} images are {} and their labels {}; expected [N, 28, 28] and [N], with N > 0",
        folder.string(), prefix, split.images.shape(), split.labels.shape()));
  }
  return split;
}

}  // namespace fashion_mnist
