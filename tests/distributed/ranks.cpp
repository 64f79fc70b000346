#include "ranks.hpp"

namespace reel::testing {

Tensors from_each_rank(const Tensor& tensor) {
  const std::shared_ptr<Strategy> strategy = mpi::world();
  return strategy->all_gather(reshape(tensor, {tensor.size()}));
}

void check_same_on_all_ranks(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    const Tensors all = from_each_rank(tensor);
    CHECK_ALL_SAME(all, Tensors(all.size(), all[0]));
  }
}

void check_differs_between_ranks(const Tensor& tensor) {
  const Tensors all = from_each_rank(tensor);
  for (size_t i = 0; i < all.size(); ++i) {
    for (size_t j = 0; j < i; ++j) CHECK(!difference(all[i], all[j], 0).empty());
  }
}

Tensors outcome_of(const Model& model, const History& history) {
  Tensors outcome = model.get_weights();
  for (const std::string& name : history.names()) outcome.push_back(tensor(history.at(name)));
  return outcome;
}

void check_matches_one_process(const std::function<Tensors(const Replicas&)>& program,
                               const mpi::Options& options) {
  const Replicas world = mpi::world(options);
  random::seed(1);
  const Tensors alone = program(Replicas());
  random::seed(1 + world.rank());
  const Tensors together = program(world);
  check_same_on_all_ranks(together);
  REQUIRE(together.size() == alone.size());
  for (size_t i = 0; i < alone.size(); ++i) {
    CAPTURE(i);
    CHECK(all(isfinite(alone[i])).item<bool>());
    // The absolute part is for weights whose true gradient is zero, which hold only rounding.
    CHECK_CLOSE(together[i], alone[i], 1e-5, 1e-6);
  }
}

CompileOptions on(const Replicas& replicas, CompileOptions options) {
  options.strategy = replicas;
  return options;
}

SharedFolder::SharedFolder() {
  const std::string own = own_.path();
  const auto letters =
      from_each_rank(tensor(std::vector<uint8_t>(own.begin(), own.end())))[0].to_vector<uint8_t>();
  path_ = std::string(letters.begin(), letters.end());
}

}  // namespace reel::testing
