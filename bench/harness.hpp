// The command line and the method of timing, shared by reel's benchmarks and libtorch's.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// What follows the colon of a workload such as "mlp:32,16,4" or "loss:Huber,32,10".
class Arguments {
 public:
  explicit Arguments(const std::string& list) {
    std::istringstream stream(list);
    for (std::string word; std::getline(stream, word, ',');) words_.push_back(word);
  }

  size_t count() const { return words_.size(); }
  const std::string& word(size_t index) const {
    if (index >= count()) throw std::invalid_argument("needs more sizes");
    return words_[index];
  }
  /// The argument as a size.
  int64_t operator[](size_t index) const {
    std::istringstream stream(word(index));
    int64_t size = 0;
    if (!(stream >> size) || !stream.eof() || size < 1) {
      throw std::invalid_argument('"' + word(index) + "\" is not a positive size");
    }
    return size;
  }
  /// All arguments from `first` on, as sizes.
  std::vector<int64_t> sizes(size_t first = 0) const {
    std::vector<int64_t> all;
    for (size_t i = first; i < count(); ++i) all.push_back((*this)[i]);
    return all;
  }

 private:
  std::vector<std::string> words_;
};

/// The work that is timed, once set up.
using Step = std::function<void()>;
/// Kinds of workload, by name.
using Kinds = std::map<std::string, Step (*)(const Arguments&)>;

// Each is defined once for reel and once for libtorch, in files named after it.
Kinds training_kinds();
Kinds operation_kinds();
Kinds sweep_kinds();
Kinds layer_sweep_kinds();
Kinds loss_kinds();
Kinds metric_kinds();
Kinds optimizer_kinds();
// libtorch has nothing to put beside these.
Kinds file_kinds();

/// After a warm-up, the median of nine runs of about `run_length` microseconds each.
inline double median_microseconds(const Step& step, double run_length) {
  const auto time = [&](int64_t repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < repeats; ++i) step();
    const std::chrono::duration<double, std::micro> elapsed =
        std::chrono::steady_clock::now() - start;
    return elapsed.count() / static_cast<double>(repeats);
  };
  const auto repeats_within = [](double microseconds, double each) {
    return std::max<int64_t>(1, static_cast<int64_t>(microseconds / std::max(each, 1e-3)));
  };
  time(3);
  const int64_t repeats = repeats_within(run_length, time(repeats_within(run_length / 8, time(1))));
  std::vector<double> runs(9);
  for (double& run : runs) run = time(repeats);
  std::ranges::sort(runs);
  return runs[runs.size() / 2];
}

/// Sets up a workload such as "mlp:32,16,4".
inline Step make_step(const Kinds& kinds, const std::string& workload) {
  const size_t colon = workload.find(':');
  const auto kind = kinds.find(workload.substr(0, colon));
  if (colon == std::string::npos || kind == kinds.end()) {
    std::string names;
    for (const auto& [name, make] : kinds) names += ' ' + name;
    throw std::invalid_argument("a workload is kind:sizes, and the kinds are" + names);
  }
  return kind->second(Arguments(workload.substr(colon + 1)));
}

/// Reads `[--threads N] [--quick] WORKLOAD...`, and calls `measure(workload, run_length)` for each.
template <class Measure>
int for_each_workload(int argc, char** argv, void (*set_threads)(int), const Measure& measure) {
  double run_length = 40'000;
  for (int i = 1; i < argc; ++i) {
    const std::string workload = argv[i];
    try {
      if (workload == "--quick") {
        run_length = 1'000;
        continue;
      }
      if (workload == "--threads") {
        set_threads(static_cast<int>(Arguments(++i < argc ? argv[i] : "")[0]));
        continue;
      }
      measure(workload, run_length);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", workload.c_str(), error.what());
      return 1;
    }
  }
  return 0;
}

/// Prints each workload on the command line and its median microseconds.
inline int run(int argc, char** argv, std::initializer_list<Kinds> groups,
               void (*set_threads)(int)) {
  Kinds kinds;
  for (const Kinds& group : groups) kinds.insert(group.begin(), group.end());
  return for_each_workload(
      argc, argv, set_threads, [&](const std::string& workload, double run_length) {
        const double time = median_microseconds(make_step(kinds, workload), run_length);
        std::printf("%s %.3f\n", workload.c_str(), time);
        std::fflush(stdout);
      });
}

}  // namespace bench
