#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>

#include "models.hpp"

namespace {

/// How many more blocks the pool will be given; negative for any number.
constinit std::atomic<int64_t> blocks_left = -1;

}  // namespace

/// Stands in for the system's, which is where the pool gets its memory.
extern "C" int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  if (blocks_left == 0) return ENOMEM;
  if (blocks_left > 0) --blocks_left;
  *block = memalign(alignment, bytes);
  return *block == nullptr ? ENOMEM : 0;
}

namespace reel::testing {

namespace {

/// Whether `body` throws MemoryError when the pool starts empty and is given only so many blocks.
bool runs_out(int64_t blocks, const std::function<void()>& body) {
  struct Scarcity {
    explicit Scarcity(int64_t count) { blocks_left = count; }
    ~Scarcity() { blocks_left = -1; }
  };
  release_cached_memory();
  try {
    const Scarcity scarcity(blocks);
    body();
    return false;
  } catch (const MemoryError&) {
    return true;
  }
}

/// Copies, so that the model is free to change its own in place.
Tensors copy_of_state(const Model& model) {
  Tensors state = state_of(model);
  for (const Metric& metric : model.metrics()) state.push_back(metric.result());
  for (Tensor& part : state) part = Variable(part).constant();
  return state;
}

/// Fails each allocation of a model's first steps in turn, and compares it with an untroubled twin.
void check_each_failure(const std::function<Model()>& make, const Tensor& x, const Tensor& y) {
  const ThreadCount threads(1);
  const Model model = make();
  const Model twin = make();
  for (int step = 0; step < 4; ++step) {
    CAPTURE(step);
    const Tensors before = copy_of_state(model);
    // While these are held, a variable has to move to new memory in order to change.
    const Tensors held = step >= 2 ? state_of(model) : Tensors();
    int64_t blocks = 0;
    for (; runs_out(blocks, [&] { model.train_on_batch(x, y); }); ++blocks) {
      CAPTURE(blocks);
      REQUIRE(differences(copy_of_state(model), before) == "");
    }
    CHECK(blocks > 10);
    twin.train_on_batch(x, y);
    CHECK_ALL_SAME(copy_of_state(model), copy_of_state(twin));
  }
}

/// Allows the process only so many more bytes of address space, for one scope.
class AddressLimit {
 public:
  explicit AddressLimit(rlim_t more) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit lowered{pages * sysconf(_SC_PAGE_SIZE) + more, before_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &lowered) == 0);
  }
  ~AddressLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("a step that runs out of memory anywhere changes nothing" *
          doctest::test_suite("out_of_memory")) {
  const Series series(4, 3);
  check_each_failure([] { return series_classifier(1); }, series.x, series.y);
}

TEST_CASE("so does one whose optimizer needs memory of its own" *
          doctest::test_suite("out_of_memory")) {
  const Points points(2);
  for (const char* json : {
           R"({"class_name": "Adam", "config": {"use_ema": true, "global_clipnorm": 0.1}})",
           R"({"class_name": "SGD", "config": {"gradient_accumulation_steps": 2}})",
           R"({"class_name": "Lamb", "config": {}})",
           R"({"class_name": "Adafactor", "config": {}})",
       }) {
    for (const bool is_constrained : {false, true}) {
      INFO(std::string(json));
      CAPTURE(is_constrained);
      const auto make = [&] {
        random::seed(1);
        const Constraint constraint = is_constrained ? constraints::UnitNorm() : Constraint();
        Model model = Sequential({Input({4}), layers::Dense(50, {.kernel_constraint = constraint}),
                                  layers::BatchNormalization(), layers::Dense(3)});
        CompileOptions options = classifying();
        options.optimizer = Optimizer::from_config(Config::parse(json));
        model.compile(options);
        return model;
      };
      check_each_failure(make, points.x, points.y);
    }
  }
}

TEST_CASE("a batch that the system has no room for is an error, and smaller ones still train" *
          doctest::test_suite("unsanitized")) {
  const Model model = series_classifier(1);
  const Model twin = series_classifier(1);
  const Series small(8);
  const Tensor x = broadcast_to(small.x(0), {100'000, 12, 8});
  const Tensor y = broadcast_to(small.y(0), {100'000});
  for (const Model& each : {model, twin}) each.train_on_batch(small.x, small.y);
  {
    const AddressLimit limit(400 << 20);
    CHECK_THROWS_AS(model.train_on_batch(x, y), MemoryError);
    model.train_on_batch(small.x, small.y);
  }
  twin.train_on_batch(small.x, small.y);
  CHECK_ALL_SAME(state_of(model), state_of(twin));
}

}  // namespace reel::testing
