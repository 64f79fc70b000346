// The forward and backward recursions of CTC, with vectors across the states of one time step.
#include <reel/kernels/loss_functions.hpp>
#include <reel/kernels/losses.hpp>

#include "math.hpp"

namespace reel::kernels {

namespace {

/// Rows of one log-probability for each state, with impossible states around them, so that whole
/// vectors can be read up to two places to either side.
template <class T>
class StateRows {
 public:
  StateRows(int64_t rows, int64_t states)
      : stride_(round_up(states, Vec<T>::lanes) + margin), cells_(rows * stride_ + margin) {
    for (int64_t i = 0; i < rows * stride_ + margin; ++i) cells_[i] = -infinity<T>;
  }
  T* operator[](int64_t row) const { return cells_.data() + margin + row * stride_; }

 private:
  static constexpr int margin = 2;
  int64_t stride_;
  Scratch<T> cells_;
};

template <class T>
class Lattice {
 public:
  using V = Vec<T>;

  explicit Lattice(const CtcSequence<T>& job) : job_(job), rows_(3, job.state_count) {
    // A path may leap over the blank between two labels, unless they are the same.
    for (int64_t s = 2; s < job.state_count; ++s) {
      if (job.states[s] != job.states[s - 2]) leaps()[s] = 0;
    }
  }

  bool counts(int64_t step) const { return job_.counted == nullptr || job_.counted[step]; }

  /// The log-probability of reaching each state in one move from `from`: onwards if `direction` is
  /// 1, and back if it is -1.
  const T* arrivals(const T* from, int direction) const {
    const T* leap = direction > 0 ? leaps() : leaps() + 2;
    for (int64_t s = 0; s < job_.state_count; s += V::lanes) {
      const V stay = V::load(from + s);
      const V move = V::load(from + s - direction);
      const V skip = V::load(from + s - 2 * direction) + V::load(leap + s);
      const V top =
          larger_or_second(larger_or_second(stay, move), larger_or_second(skip, -loss::huge));
      (top + log(exp(stay - top) + exp(move - top) + exp(skip - top))).store(arrived() + s);
    }
    return arrived();
  }

  /// Writes `arrivals` with each state's emission at `step` added. So that no precision is lost
  /// along a long sequence, the largest is taken out of them all and returned.
  T emit(const T* arrivals, int64_t step, T* to) const {
    const T* scores = job_.log_probabilities + step * job_.classes;
    for (int64_t s = 0; s < job_.state_count; ++s) gathered()[s] = scores[job_.states[s]];
    return add_and_level(arrivals, gathered(), to);
  }

  /// Gives each class at `step` its share of the paths, from those that lead there and away.
  void credit(const T* before, const T* after, int64_t step) const {
    T* shares = gathered();
    add_and_level(before, after, shares);
    V total = 0;
    for_each_vector<T>(job_.state_count, [&](int64_t s, int64_t n) {
      const V share = exp(V::load(shares + s));
      total += share;
      share.store(shares + s, n);
    });
    const T factor = -job_.upstream / sum_of_lanes(total);
    T* gradient = job_.gradient + step * job_.classes;
    for (int64_t s = 0; s < job_.state_count; ++s) gradient[job_.states[s]] += shares[s] * factor;
  }

 private:
  T add_and_level(const T* a, const T* b, T* to) const {
    V top = -loss::huge;
    for (int64_t s = 0; s < job_.state_count; s += V::lanes) {
      const V sum =
          where(V::first(job_.state_count - s), V::load(a + s) + V::load(b + s), -infinity<T>);
      top = larger_or_second(sum, top);
      sum.store(to + s);
    }
    const T level = largest_lane(top);
    for (int64_t s = 0; s < job_.state_count; s += V::lanes)
      (V::load(to + s) - level).store(to + s);
    return level;
  }

  T* leaps() const { return rows_[0]; }
  T* arrived() const { return rows_[1]; }
  T* gathered() const { return rows_[2]; }

  const CtcSequence<T>& job_;
  StateRows<T> rows_;
};

}  // namespace

template <class T>
template <Isa>
void CtcSequence<T>::run() const {
  const Lattice<T> lattice(*this);
  // Row 0 holds the start. Without a gradient to find, each step overwrites it.
  const StateRows<T> forward(gradient != nullptr ? steps + 1 : 1, state_count);
  T* current = forward[0];
  current[0] = 0;
  double level = 0;
  for (int64_t step = 0; step < steps; ++step) {
    if (!lattice.counts(step)) continue;
    const T* arrivals = lattice.arrivals(current, 1);
    if (gradient != nullptr) current = forward[step + 1];
    level += lattice.emit(arrivals, step, current);
  }
  *loss = static_cast<T>(-(level + lattice.arrivals(current, 1)[state_count - 1]));
  if (gradient == nullptr || *loss == infinity<T>) return;

  T* backward = forward[0];
  backward[0] = -infinity<T>;
  backward[state_count - 1] = 0;
  for (int64_t step = steps - 1; step >= 0; --step) {
    if (!lattice.counts(step)) continue;
    const T* arrivals = lattice.arrivals(backward, -1);
    lattice.credit(forward[step + 1], arrivals, step);
    lattice.emit(arrivals, step, backward);
  }
}

REEL_INSTANTIATE_FLOATS(CtcSequence)

}  // namespace reel::kernels
