// Whole recurrent sequences.
#include <cmath>

#include "table.hpp"

namespace reel::testing {

namespace {

constexpr int64_t features = 3;
constexpr int64_t units = 2;

double logistic(double z) { return 1 / (1 + std::exp(-z)); }

/// One step of one sequence.
struct Step {
  const Arrays& in;
  int64_t entry;
  int64_t time;
  /// h and then c, as they were before it.
  Arrays old;

  /// The input's product for one unit of a gate, with the first row of the bias.
  double from_x(int gate, int64_t unit) const {
    const int64_t column = gate * units + unit;
    const auto term = [&](const Dims& k) {
      return in[0]({entry, time, k[0]}) * in[1]({k[0], column});
    };
    return total(features, term) + in[3].values.at(column);
  }
  double from_h(int gate, int64_t unit) const {
    const bool drops = in.size() > 5 + old.size();
    return total(units, [&](const Dims& k) {
      const Dims at{entry, k[0]};
      return old[0](at) * (drops ? in.back()(at) : 1) * in[2]({k[0], gate * units + unit});
    });
  }
  double sum(int gate, int64_t unit) const { return from_x(gate, unit) + from_h(gate, unit); }
};

/// One unit's new h, and c if it has one.
using Cell = Lane (*)(const Step& step, int64_t unit);

Lane simple_cell(const Step& step, int64_t unit) { return {std::tanh(step.sum(0, unit))}; }

Lane lstm_cell(const Step& step, int64_t unit) {
  const double c = logistic(step.sum(1, unit)) * step.old[1]({step.entry, unit}) +
                   logistic(step.sum(0, unit)) * std::tanh(step.sum(2, unit));
  return {logistic(step.sum(3, unit)) * std::tanh(c), c};
}

Lane gru_cell(const Step& step, int64_t unit) {
  const auto recurrent = [&](int gate) {
    return step.from_h(gate, unit) + step.in[3]({1, gate * units + unit});
  };
  const double update = logistic(step.from_x(0, unit) + recurrent(0));
  const double reset = logistic(step.from_x(1, unit) + recurrent(1));
  const double candidate = std::tanh(step.from_x(2, unit) + reset * recurrent(2));
  return {update * step.old[0]({step.entry, unit}) + (1 - update) * candidate};
}

/// The last output, or else all of them from a pass backwards; and then the state.
Reference recurrence(Cell cell, int states, bool whole_backwards) {
  return [=](const Arrays& in) {
    const int64_t steps = in[0].shape[1];
    Arrays state(in.begin() + 5, in.begin() + 5 + states);
    Array sequence = tabulate(in[0].shape.with(2, units), [](const Dims&) { return 0; });
    for_each_place(in[4].shape, [&](const Dims& at) {
      const Step step{in, at[0], whole_backwards ? steps - 1 - at[1] : at[1], state};
      for (int64_t unit = 0; unit < units; ++unit) {
        if (in[4]({step.entry, step.time}) != 0) {
          const Lane next = cell(step, unit);
          for (int i = 0; i < states; ++i) state[i][{step.entry, unit}] = next[i];
        }
        sequence[at.followed_by(unit)] = state[0]({step.entry, unit});
      }
    });
    state.insert(state.begin(), whole_backwards ? sequence : Array(state[0]));
    return state;
  };
}

/// One row that is fused and one, with dropout, that runs step by step.
Rows rows_of(std::string_view op, Cell cell, int gates, int states) {
  const int64_t width = gates * units;
  const auto arguments = [&](int64_t batch, int64_t steps, bool drops) {
    std::vector<Argument> all{{{batch, steps, features}},
                              {{features, width}, -0.5, 0.5},
                              {{units, width}, -0.5, 0.5},
                              {op == "gru" ? Shape{2, width} : Shape{width}},
                              flags({batch, steps})};
    all.resize(all.size() + states + (drops ? 1 : 0), {{batch, units}});
    return all;
  };
  return {{op, R"({"return_sequences": true, "go_backwards": true})", arguments(2, n, false),
           recurrence(cell, states, true), not_empty},
          {op, "{}", arguments(n, 2, true), recurrence(cell, states, false)}};
}

}  // namespace

Rows recurrent_rows() {
  return joined({rows_of("simple_rnn", simple_cell, 1, 1), rows_of("lstm", lstm_cell, 4, 2),
                 rows_of("gru", gru_cell, 3, 1)});
}

}  // namespace reel::testing
