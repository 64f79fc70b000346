#include <reel/kernels/recurrent.hpp>

#include "lockstep.hpp"
#include "tile.hpp"

namespace reel::kernels {

namespace {

template <class Cell, class T>
int64_t sequences_per_task(const Sequences<T>& in) {
  const int64_t worthwhile = grain_for(in.steps * Cell::gates * in.units * (in.units + 64) / 16);
  const int64_t tasks = round_up(divide_up(in.batch, 2 * row_multiple), num_threads());
  return greater_of(divide_up(in.batch, tasks), worthwhile);
}

/// Moves one vector from each of `count` arrays that lie `units` apart.
template <int count, class V, class T>
[[gnu::always_inline]] inline void load_each(V* to, const T* from, int64_t units, int64_t n) {
  REEL_UNROLL
  for (int i = 0; i < count; ++i) to[i] = V::load(from + i * units, n);
}
template <int count, class V, class T>
[[gnu::always_inline]] inline void store_each(const V* from, T* to, int64_t units, int64_t n) {
  REEL_UNROLL
  for (int i = 0; i < count; ++i) from[i].store(to + i * units, n);
}

/// A gradient that fades over many steps would end up subnormal, which is slow on many processors.
template <class T>
[[gnu::always_inline]] inline Vec<T> without_traces(Vec<T> gradient) {
  constexpr T negligible = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  return where(abs(gradient) < negligible, 0, gradient);
}

/// Takes `n` units of one sequence, from unit `i` on, through step `at` of all [batch, steps].
template <class V, class Cell, class T>
[[gnu::always_inline]] inline void advance_units(const Recurrence<Cell, T>& job, int64_t entry,
                                                 int64_t at, const T* products, int64_t i,
                                                 int64_t n) {
  const int64_t units = job.in.units;
  V x[Cell::gates];
  V r[Cell::gates];
  V state[Cell::states];
  V history[1 + Cell::keeps];
  for (int s = 0; s < Cell::states; ++s) state[s] = V::load(job.state[s] + entry * units + i, n);
  history[0] = state[0];
  load_each<Cell::gates>(x, job.projected + at * job.projected_stride + i, units, n);
  load_each<Cell::gates>(r, products + i, units, n);
  Cell::advance(
      x, r, state, history + 1, [](const V& z) __attribute__((always_inline)) { return tanh(z); },
      [](const V& z) __attribute__((always_inline)) { return sigmoid(z); });
  for (int s = 0; s < Cell::states; ++s) state[s].store(job.state[s] + entry * units + i, n);
  if (job.sequence != nullptr) state[0].store(job.sequence + at * units + i, n);
  if (job.history != nullptr)
    store_each<1 + Cell::keeps>(history, job.history + at * (1 + Cell::keeps) * units + i, units,
                                n);
}

/// Takes sequences [begin, end) through one step, given their recurrent products.
template <class Cell, class T>
[[gnu::flatten]] void advance(const Recurrence<Cell, T> job, int64_t begin, int64_t end,
                              int64_t step, const T* products) {
  const int64_t units = job.in.units;
  for (int64_t entry = begin; entry < end; ++entry, products += Cell::gates * units) {
    const int64_t at = entry * job.in.steps + step;
    if (job.in.mask != nullptr && !job.in.mask[at]) {
      const T* const h = job.state[0] + entry * units;
      if (job.sequence != nullptr)
        __builtin_memcpy(job.sequence + at * units, h, units * sizeof(T));
      if (job.history == nullptr) continue;
      // The backward pass reads only h of this row, but a check for NaN reads all of it.
      T* const past = job.history + at * (1 + Cell::keeps) * units;
      __builtin_memcpy(past, h, units * sizeof(T));
      __builtin_memset(past + units, 0, Cell::keeps * units * sizeof(T));
      continue;
    }
    int64_t i = 0;
    for (; i + Lockstep<T>::lanes <= units; i += Lockstep<T>::lanes)
      advance_units<Lockstep<T>>(job, entry, at, products, i, Lockstep<T>::lanes);
    for (; i < units; i += Vec<T>::lanes)
      advance_units<Vec<T>>(job, entry, at, products, i, lesser(units - i, Vec<T>::lanes));
  }
}

/// Takes one sequence's gradient back through that step, but for the recurrent product.
template <class Cell, class T>
[[gnu::flatten]] void retreat(const RecurrenceGradient<Cell, T>& given, int64_t entry, int64_t at,
                              T* for_products) {
  using V = Vec<T>;
  const RecurrenceGradient<Cell, T> job = given;
  const int64_t units = job.in.units;
  const bool is_masked = job.in.mask != nullptr && !job.in.mask[at];
  T* const past = job.history + at * (1 + Cell::keeps) * units;
  for_each_vector<T>(units, [&](int64_t i, int64_t n) {
    V d_x[Cell::gates] = {};
    V d_r[Cell::gates] = {};
    V d_state[Cell::states];
    for (int s = 0; s < Cell::states; ++s)
      d_state[s] = without_traces(V::load(job.for_state[s] + entry * units + i, n));
    if (job.upstream != nullptr) d_state[0] += V::load(job.upstream + at * units + i, n);
    if (!is_masked) {
      V history[1 + Cell::keeps];
      load_each<1 + Cell::keeps>(history, past + i, units, n);
      Cell::retreat(history + 1, history[0], d_state, d_x, d_r);
    }
    for (int s = 0; s < Cell::states; ++s)
      d_state[s].store(job.for_state[s] + entry * units + i, n);

    store_each<Cell::gates>(d_r, for_products + i, units, n);
    store_each<Cell::gates>(d_x, past + units + i, units, n);
    store_each<Cell::gates - Cell::summed_gates>(d_r + Cell::summed_gates,
                                                 past + (1 + Cell::gates) * units + i, units, n);
  });
}

}  // namespace

template <class Cell, class T>
template <Isa>
void Recurrence<Cell, T>::run() const {
  const int64_t width = Cell::gates * in.units;
  PackedMatrix<T> kernel(in.units, width);
  kernel.pack(in.recurrent_kernel, in.units, width);
  parallel_for(in.batch, sequences_per_task<Cell>(in), [&](int64_t begin, int64_t end) {
    const Scratch<T> products((end - begin) * width);
    for (int64_t step = 0; step < in.steps; ++step) {
      kernel.multiply_into(products.data(), width, {state[0] + begin * in.units, in.units, 1},
                           end - begin, false, recurrent_bias);
      advance(*this, begin, end, step, products.data());
    }
  });
}

template <class Cell, class T>
template <Isa>
void RecurrenceGradient<Cell, T>::run() const {
  const int64_t width = Cell::gates * in.units;
  PackedMatrix<T> kernel(width, in.units);
  kernel.pack(in.recurrent_kernel.transposed(), width, in.units);
  parallel_for(in.batch, sequences_per_task<Cell>(in), [&](int64_t begin, int64_t end) {
    // A compact copy: in the full array a step's rows lie far apart, often in one cache set.
    const Scratch<T> for_products((end - begin) * width);
    for (int64_t step = in.steps - 1; step >= 0; --step) {
      for (int64_t entry = begin; entry < end; ++entry) {
        retreat(*this, entry, entry * in.steps + step, &for_products[(entry - begin) * width]);
      }
      kernel.multiply_into(for_state[0] + begin * in.units, in.units,
                           {for_products.data(), width, 1}, end - begin, true);
    }
  });
}

#define REEL_INSTANTIATE_CELL(Cell)                 \
  REEL_INSTANTIATE(Recurrence<Cell, float>)         \
  REEL_INSTANTIATE(Recurrence<Cell, double>)        \
  REEL_INSTANTIATE(RecurrenceGradient<Cell, float>) \
  REEL_INSTANTIATE(RecurrenceGradient<Cell, double>)

// clang-format off
REEL_INSTANTIATE_CELL(SimpleCell)
REEL_INSTANTIATE_CELL(LstmCell)
REEL_INSTANTIATE_CELL(GruCell)
// clang-format on

}  // namespace reel::kernels
