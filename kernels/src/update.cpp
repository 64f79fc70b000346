#include <reel/kernels/update.hpp>

#include "math.hpp"

namespace reel::kernels {

namespace {

/// While one exists, this thread's arithmetic takes subnormal numbers as 0.
class FlushSubnormals {
 public:
  FlushSubnormals() { set_control(before_ | flush_bits); }
  ~FlushSubnormals() { set_control(before_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t flush_bits = 0x8040;  // in results, and in operands
  static uint64_t control() { return _mm_getcsr(); }
  static void set_control(uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#else
  static constexpr uint64_t flush_bits = 1 << 24;
  static uint64_t control() {
    uint64_t bits;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_control(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#endif

  uint64_t before_ = control();
};

/// Out of line, so that no arithmetic moves out of a FlushSubnormals scope. The rule is a copy, so
/// that its constants stay in registers.
template <class T, class Rule>
[[gnu::noinline, gnu::flatten]] void apply_to_range(const Rule rule, const UpdateArrays& arrays,
                                                    int64_t begin, int64_t end) {
  using V = Vec<T>;
  T* const values = static_cast<T*>(arrays.value) + begin;
  const T* const gradients = static_cast<const T*>(arrays.gradient) + begin;
  T* const directions = Rule::gives_direction ? static_cast<T*>(arrays.direction) + begin : nullptr;
  T* slots[most_slots];
  for (int i = 0; i < Rule::slot_count; ++i) slots[i] = static_cast<T*>(arrays.slots[i]) + begin;
  const V scale = arrays.scale;
  const double limit = arrays.limit;
  const double decay = arrays.decay;

  for_each_vector<T>(end - begin, [&](int64_t at, int64_t count) {
    V w = V::load(values + at, count);
    V g = clamp(V::load(gradients + at, count) * scale, -limit, limit);
    if (decay != 0) w = fma(w, V(-decay), w);
    V state[most_slots];
    REEL_UNROLL
    for (int i = 0; i < Rule::slot_count; ++i) state[i] = V::load(slots[i] + at, count);
    rule(w, g, state);
    REEL_UNROLL
    for (int i = 0; i < Rule::slot_count; ++i) state[i].store(slots[i] + at, count);
    if (Rule::gives_direction) g.store(directions + at, count);
    if (!Rule::gives_direction || decay != 0) w.store(values + at, count);
  });
}

/// Cuts every large variable into the same number of parts, and gives task p part p of each. The
/// pool hands a thread the same tasks in every call, so it keeps meeting the same end of a weight.
/// Elements do not affect each other, so the cuts may depend on the number of threads.
template <class ApplyToRange>
void share_out(const UpdateArrays* variables, int64_t count, const ApplyToRange& apply) {
  constexpr int64_t least_cut = task_elements / 4;
  constexpr int64_t line_elements = 16;
  int64_t total = 0;
  int64_t uncut = 0;
  for (int64_t i = 0; i < count; ++i) {
    total += variables[i].size;
    if (variables[i].size < least_cut) uncut += variables[i].size;
  }
  // The calling thread uses the small ones, and fetching them costs more than updating them.
  const bool caller_takes_uncut = 16 * uncut < total;
  const int64_t threads = lesser(total / (task_elements / 2), num_threads());
  // Several parts each let the others take over from a thread that is held up.
  const int64_t parts_each = greater_of(lesser(total / (4 * task_elements * num_threads()), 8), 1);
  const int64_t parts = threads > 1 ? threads * parts_each : 1;

  parallel_for(parts, 1, [&](int64_t part, int64_t /*end*/) {
    const FlushSubnormals flush;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t size = variables[i].size;
      if (size < least_cut) {
        if (part == (caller_takes_uncut ? 0 : i % parts)) apply(variables[i], 0, size);
      } else {
        const int64_t length = round_up(divide_up(size, parts), line_elements);
        apply(variables[i], lesser(part * length, size), lesser((part + 1) * length, size));
      }
    }
  });
}

}  // namespace

template <class Rule>
template <Isa>
void ApplyRule<Rule>::run() const {
  share_out(variables, count, [&](const UpdateArrays& arrays, int64_t begin, int64_t end) {
    if (arrays.is_double) return apply_to_range<double>(rule, arrays, begin, end);
    apply_to_range<float>(rule, arrays, begin, end);
  });
}

REEL_INSTANTIATE(ApplyRule<rules::Prepare>)
REEL_INSTANTIATE(ApplyRule<rules::Average>)
REEL_INSTANTIATE(ApplyRule<rules::Descent>)
REEL_INSTANTIATE(ApplyRule<rules::Momentum>)
REEL_INSTANTIATE(ApplyRule<rules::RmsProp<false, false>>)
REEL_INSTANTIATE(ApplyRule<rules::RmsProp<false, true>>)
REEL_INSTANTIATE(ApplyRule<rules::RmsProp<true, false>>)
REEL_INSTANTIATE(ApplyRule<rules::RmsProp<true, true>>)
REEL_INSTANTIATE(ApplyRule<rules::Adam<false>>)
REEL_INSTANTIATE(ApplyRule<rules::Adam<true>>)
REEL_INSTANTIATE(ApplyRule<rules::CorrectedAdam<false>>)
REEL_INSTANTIATE(ApplyRule<rules::CorrectedAdam<true>>)
REEL_INSTANTIATE(ApplyRule<rules::Adamax>)
REEL_INSTANTIATE(ApplyRule<rules::Adadelta>)
REEL_INSTANTIATE(ApplyRule<rules::Adagrad>)
REEL_INSTANTIATE(ApplyRule<rules::Ftrl>)
REEL_INSTANTIATE(ApplyRule<rules::Lion>)

}  // namespace reel::kernels
