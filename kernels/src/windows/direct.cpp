// Convolution on the shared tile, whose tables of offsets let it read each window in place.
#include "windows/methods.hpp"
#include "windows/phases.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

/// Evenly spaced pixels over the batch and the three spatial axes. Offsets count elements.
struct Grid {
  int64_t origin;
  int64_t counts[1 + window_axes];
  int64_t steps[1 + window_axes];

  int64_t size() const { return counts[0] * counts[1] * counts[2] * counts[3]; }

  /// Writes the offsets of `count` pixels in row-major order, from pixel `first` on.
  void list(int64_t* offsets, int64_t first, int64_t count) const {
    int64_t at[1 + window_axes];
    for (int axis = window_axes; axis >= 0; --axis) {
      at[axis] = first % counts[axis];
      first /= counts[axis];
    }
    while (count > 0) {
      int64_t offset = origin;
      for (int axis = 0; axis <= window_axes; ++axis) offset += at[axis] * steps[axis];
      const int64_t run = lesser(count, counts[window_axes] - at[window_axes]);
      const int64_t step = steps[window_axes];
      for (int64_t i = 0; i < run; ++i, offset += step) *offsets++ = offset;
      count -= run;
      at[window_axes] += run;
      for (int axis = window_axes; axis > 0 && at[axis] == counts[axis]; --axis) {
        at[axis] = 0;
        ++at[axis - 1];
      }
    }
  }
};

/// The source with zeros wherever a tap falls outside it: a copy, unless no tap does.
template <class T>
class PaddedSource {
 public:
  PaddedSource(const T* source, const Gathering& gathering, int64_t channels)
      : batch_(gathering.windows.batch),
        margins_{Margins(gathering.axes[0]), Margins(gathering.axes[1]),
                 Margins(gathering.axes[2])},
        steps_{channels * margins_[2].padded * margins_[1].padded * margins_[0].padded,
               channels * margins_[2].padded * margins_[1].padded, channels * margins_[2].padded,
               channels},
        is_copy_(margins_[0].pads() || margins_[1].pads() || margins_[2].pads()),
        copy_(is_copy_ ? batch_ * steps_[0] : 0),
        data_(is_copy_ ? copy_.data() : source) {
    if (is_copy_) copy_from(source);
  }

  const T* data() const { return data_; }

  /// The first source of each target of these phases.
  Grid starts(const Phase* phases) const {
    Grid grid{0, {batch_}, {steps_[0]}};
    for (int axis = 0; axis < window_axes; ++axis) {
      grid.origin += (phases[axis].origin + margins_[axis].before) * steps_[axis + 1];
      grid.counts[axis + 1] = phases[axis].count;
      grid.steps[axis + 1] = phases[axis].step * steps_[axis + 1];
    }
    return grid;
  }

  /// The way from there to each of its sources.
  Grid taps(const Phase* phases) const {
    Grid grid{0, {1}, {0}};
    for (int axis = 0; axis < window_axes; ++axis) {
      grid.counts[axis + 1] = phases[axis].taps;
      grid.steps[axis + 1] = phases[axis].spacing * steps_[axis + 1];
    }
    return grid;
  }

 private:
  struct Margins {
    explicit Margins(const Phases& phases) : size(phases.sources) {
      int64_t end = size;
      for (int64_t p = 0; p < phases.count; ++p) {
        const Phase& phase = phases[p];
        before = greater_of(before, -phase.origin);
        end = greater_of(end, phase.origin + (phase.count - 1) * phase.step + phase.extent() + 1);
      }
      padded = before + end;
    }
    bool pads() const { return padded > size; }
    bool holds(int64_t position) const { return position >= 0 && position < size; }

    int64_t size;
    int64_t before = 0;
    int64_t padded;
  };

  void copy_from(const T* source) const {
    const Margins& deep = margins_[0];
    const Margins& down = margins_[1];
    const int64_t length = steps_[2];
    const int64_t before = margins_[2].before * steps_[3];
    const int64_t inside = margins_[2].size * steps_[3];
    const int64_t lines = batch_ * deep.padded * down.padded;
    parallel_for(lines, grain_for(length), [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        T* const to = copy_.data() + line * length;
        const int64_t plane = line / down.padded;
        const int64_t z = plane % deep.padded - deep.before;
        const int64_t y = line % down.padded - down.before;
        if (!deep.holds(z) || !down.holds(y)) {
          __builtin_memset(to, 0, length * sizeof(T));
          continue;
        }
        const int64_t source_line = (plane / deep.padded * deep.size + z) * down.size + y;
        __builtin_memset(to, 0, before * sizeof(T));
        __builtin_memcpy(to + before, source + source_line * inside, inside * sizeof(T));
        __builtin_memset(to + before + inside, 0, (length - before - inside) * sizeof(T));
      }
    });
  }

  int64_t batch_;
  Margins margins_[window_axes];
  int64_t steps_[1 + window_axes];
  bool is_copy_;
  Scratch<T> copy_;
  const T* data_;
};

/// The targets of one phase on each axis, as a product: a row for each, and a term for each channel
/// of each tap.
template <class T>
class Correlation {
 public:
  Correlation(const Sides<T>& sides, const Gathering& gathering, const PaddedSource<T>& source,
              const Phase* phases)
      : sides_(sides),
        source_(source.data()),
        starts_(source.starts(phases)),
        targets_(starts_),
        taps_(source.taps(phases).size()),
        tap_offsets_(taps_ + 1),
        tap_numbers_(taps_ + 1) {
    Grid numbers = source.taps(phases);
    if (taps_ > 0) numbers.list(tap_offsets_.data(), 0, taps_);
    // Taps that lie side by side in the source make one segment, so few channels still sum quickly.
    const bool taps_touch = numbers.steps[window_axes] == sides.depth && taps_ > 0 &&
                            phases[2].taps * sides.depth <= most_depth;
    taps_per_segment_ = taps_touch ? phases[2].taps : 1;

    targets_.origin = 0;
    int64_t target_step = sides.target_channels;
    int64_t tap_step = 1;
    for (int axis = window_axes - 1; axis >= 0; --axis) {
      targets_.origin += phases[axis].first * target_step;
      targets_.steps[axis + 1] = phases[axis].target_step * target_step;
      target_step *= gathering.axes[axis].targets;
      numbers.origin += phases[axis].first_tap * tap_step;
      numbers.steps[axis + 1] = phases[axis].tap_step * tap_step;
      tap_step *= gathering.windows.axes[axis].taps;
    }
    targets_.steps[0] = target_step;
    targets_touch_ = targets_.size() * sides.target_channels == starts_.counts[0] * target_step;
    if (taps_ > 0) numbers.list(tap_numbers_.data(), 0, taps_);
  }

  void compute() const {
    const int64_t rows = starts_.size();
    const int64_t panels = divide_up(sides_.columns, panel_width<T>);
    const int64_t across = sides_.job.groups * panels;
    const int64_t products = rows * sides_.job.groups * divide_up(sides_.columns, Vec<T>::lanes) *
                             (taps_ * sides_.depth + 1);
    // Each block packs its own weights, so blocks are as tall as keeping all threads busy allows.
    const int64_t threads = greater_of(lesser(products / task_products, num_threads()), 1);
    int64_t down = divide_up(rows, most_rows);
    while (down * across % threads != 0 && down * across < 8 * threads) ++down;
    const int64_t height =
        round_up(divide_up(rows, down), rows < 8 * row_multiple ? 2 : row_multiple);
    const int64_t blocks = divide_up(rows, height) * across;
    parallel_for(blocks, task_products * blocks / products, [&](int64_t begin, int64_t end) {
      for (int64_t block = begin; block < end; ++block) {
        const int64_t row = block / across * height;
        compute_block(row, lesser(height, rows - row), block % across / panels,
                      block % panels * panel_width<T>);
      }
    });
  }

 private:
  static constexpr int64_t most_rows = 32 * row_multiple;
  /// The terms whose weights are packed at once, to stay in the second-level cache.
  static constexpr int64_t most_depth = 4096 / sizeof(T);

  void compute_block(int64_t first_row, int64_t rows, int64_t group, int64_t column) const {
    const Convolve<T>& job = sides_.job;
    const int64_t columns = lesser(panel_width<T>, sides_.columns - column);
    const int64_t first_channel = group * sides_.columns + column;
    int64_t offsets[most_rows];
    starts_.list(offsets, first_row, rows);
    int64_t places[most_rows];
    Panel<T> panel{};
    panel.c = job.target + first_channel;
    panel.c_stride = sides_.target_channels;
    if (targets_touch_) {
      panel.c += first_row * panel.c_stride;
    } else {
      targets_.list(places, first_row, rows);
      panel.c_rows = places;
    }
    panel.a_step = 1;
    panel.rows = rows;
    panel.columns = columns;
    if (taps_ > 0) {
      panel.a_rows = offsets;
      multiply_taps(panel, group, column);
    } else {
      multiply(panel);  // of no terms, so zeros
    }
    // Targets lie apart only towards the image, where there is no activation.
    if (job.activation != Activation::relu) {
      activate(job.activation, panel.c, panel.c_stride, rows, columns);
    }
  }

  /// Completes `panel` with as many terms at a time as `most_depth` allows, and multiplies.
  void multiply_taps(Panel<T> panel, int64_t group, int64_t column) const {
    const Convolve<T>& job = sides_.job;
    const int64_t depth = divide_up(sides_.depth, divide_up(sides_.depth, most_depth));
    const int64_t taps_at_once =
        lesser(most_depth / (depth * taps_per_segment_) * taps_per_segment_, taps_);
    const bool packs = sides_.is_transposed || panel.columns % Vec<T>::lanes != 0 ||
                       (job.filters > panel_width<T> && panel.rows > 8);
    const int64_t width = round_up(panel.columns, Vec<T>::lanes);
    const Scratch<T> packed(packs ? taps_at_once * depth * width : 0);
    int64_t segments[most_depth];
    panel.a_segments = segments;

    for (int64_t first = 0; first < taps_; first += taps_at_once) {
      const int64_t taps = lesser(taps_at_once, taps_ - first);
      panel.segments = taps / taps_per_segment_;
      for (int64_t i = 0; i < panel.segments; ++i) {
        segments[i] = tap_offsets_[first + i * taps_per_segment_];
      }
      for (int64_t channel = 0; channel < sides_.depth; channel += depth) {
        const int64_t channels = lesser(depth, sides_.depth - channel);
        const auto weights = [&](int64_t tap) {
          return sides_.weights(tap_numbers_[first + tap], group).from(channel, column);
        };
        for (int64_t tap = 0; packs && tap < taps; ++tap) {
          pack_panel(&packed[tap * channels * width], weights(tap), channels, panel.columns);
        }
        panel.a = source_ + group * sides_.depth + channel;
        panel.b = packs ? packed.data() : weights(0).data;
        panel.b_stride = packs ? width : job.filters;
        panel.depth = channels * taps_per_segment_;
        if (first + taps == taps_ && channel + channels == sides_.depth) {
          panel.bias = job.bias != nullptr ? job.bias + group * sides_.columns + column : nullptr;
          panel.relu = job.activation == Activation::relu;
        }
        multiply(panel);
        panel.accumulate = true;
      }
    }
  }

  const Sides<T>& sides_;
  const T* source_;
  Grid starts_;
  Grid targets_;
  /// Whether these targets are all there are, so that a block of them is a plain matrix.
  bool targets_touch_;
  int64_t taps_;
  int64_t taps_per_segment_;
  Scratch<int64_t> tap_offsets_;
  Scratch<int64_t> tap_numbers_;
};

}  // namespace

template <class T>
void direct::convolve(const Convolve<T>& job) {
  const Sides<T> sides(job);
  const Gathering gathering(job.windows, job.towards);
  const PaddedSource<T> source(job.source, gathering, sides.source_channels);
  const auto& [deep, down, across] = gathering.axes;
  for (int64_t z = 0; z < deep.count; ++z) {
    for (int64_t y = 0; y < down.count; ++y) {
      for (int64_t x = 0; x < across.count; ++x) {
        const Phase phases[] = {deep[z], down[y], across[x]};
        Correlation<T>(sides, gathering, source, phases).compute();
      }
    }
  }
}

/// A product with a row for each channel of each tap, and a term for each window. The terms come in
/// chunks, of whole lines or of parts of one, whose upstream gradients fit the first-level cache.
template <class T>
void direct::differentiate(const KernelGradient<T>& job) {
  constexpr int64_t chunk_windows = 128;
  constexpr int64_t most_rows = 24 * row_multiple;
  constexpr int64_t wanted_tasks = 16;
  const Gathering gathering(job.windows, Towards::windows);
  const PaddedSource<T> image(job.image, gathering, job.channels);
  const Phase phases[] = {gathering.axes[0][0], gathering.axes[1][0], gathering.axes[2][0]};

  const int64_t channels = job.channels / job.groups;
  const int64_t filters = job.filters / job.groups;
  const int64_t rows = job.windows.taps() * channels;
  const Scratch<int64_t> row_offsets(rows);
  const Grid taps = image.taps(phases);
  Grid{0,
       {taps.counts[1], taps.counts[2], taps.counts[3], channels},
       {taps.steps[1], taps.steps[2], taps.steps[3], 1}}
      .list(row_offsets.data(), 0, rows);

  const Grid starts = image.starts(phases);
  const Grid lines{starts.origin,
                   {1, starts.counts[0], starts.counts[1], starts.counts[2]},
                   {0, starts.steps[0], starts.steps[1], starts.steps[2]}};
  const int64_t length = starts.counts[3];
  const int64_t cuts = divide_up(length, chunk_windows);
  const int64_t lines_at_once = greater_of(chunk_windows / length, 1);
  const int64_t chunks = divide_up(lines.size(), lines_at_once) * cuts;

  const int64_t height = round_up(divide_up(rows, divide_up(rows, most_rows)), row_multiple);
  const int64_t down = divide_up(rows, height);
  const int64_t panels = divide_up(filters, panel_width<T>);
  const int64_t blocks = job.groups * panels * down;
  const int64_t products = starts.size() * rows * job.groups * divide_up(filters, Vec<T>::lanes);
  int64_t pieces = 1;
  while (pieces * blocks < wanted_tasks && 2 * pieces <= lesser(chunks, products / task_products)) {
    pieces *= 2;
  }

  sum_of_pieces(job, pieces, blocks, products, [&](T* share, int64_t piece, int64_t block) {
    const int64_t row = block % down * height;
    const int64_t column = block / down % panels * panel_width<T>;
    const int64_t group = block / down / panels;
    const int64_t first_filter = group * filters + column;
    int64_t segments[chunk_windows];
    Panel<T> panel{};
    panel.c = share + row * job.filters + first_filter;
    panel.c_stride = job.filters;
    panel.a_rows = &row_offsets[row];
    panel.a_step = starts.steps[3];
    panel.a_segments = segments;
    panel.rows = lesser(height, rows - row);
    panel.columns = lesser(panel_width<T>, filters - column);
    // A few rows read the upstream gradient too seldom to repay a compact copy.
    const int64_t most_in_place = (panel.rows <= 32 ? 4 : 1) * panel_width<T>;
    const bool packs = panel.columns % Vec<T>::lanes != 0 || job.filters > most_in_place;
    const Scratch<T> packed(packs ? chunk_windows * panel_width<T> : 0);

    for (int64_t chunk = chunks * piece / pieces; chunk < chunks * (piece + 1) / pieces; ++chunk) {
      const int64_t line = chunk / cuts * lines_at_once;
      const int64_t first = length * (chunk % cuts) / cuts;
      panel.depth = length * (chunk % cuts + 1) / cuts - first;
      panel.segments = lesser(lines_at_once, lines.size() - line);
      lines.list(segments, line, panel.segments);
      panel.a = image.data() + first * panel.a_step + group * channels;
      panel.b = job.upstream + (line * length + first) * job.filters + first_filter;
      panel.b_stride = job.filters;
      if (packs) {
        panel.b_stride = pack_panel(packed.data(), Matrix<T>{panel.b, job.filters, 1},
                                    panel.segments * panel.depth, panel.columns);
        panel.b = packed.data();
      }
      multiply(panel);
      panel.accumulate = true;
    }
  });
}

template void direct::convolve(const Convolve<float>&);
template void direct::convolve(const Convolve<double>&);
template void direct::differentiate(const KernelGradient<float>&);
template void direct::differentiate(const KernelGradient<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
