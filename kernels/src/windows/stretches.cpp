#include "windows/stretches.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

/// Long lines are cut into parts of about this many elements.
constexpr int64_t part_elements = task_elements;

/// The taps of one target, along one axis, that fall inside the source.
struct Reach {
  int64_t count;
  int64_t first_source;
  int64_t spacing;
  int64_t first_tap;
  int64_t tap_step;

  Reach(const Phase& phase, int64_t j, int64_t sources)
      : spacing(phase.spacing), tap_step(phase.tap_step) {
    const int64_t start = phase.origin + j * phase.step;
    const int64_t low = taps_within(-start, phase);
    count = greater_of(taps_within(sources - start, phase) - low, 0);
    first_source = start + low * spacing;
    first_tap = phase.first_tap + low * tap_step;
  }

  int64_t source(int64_t t) const { return first_source + t * spacing; }
  int64_t tap(int64_t t) const { return first_tap + t * tap_step; }

 private:
  /// How many taps lie less than `distance` from the first.
  static int64_t taps_within(int64_t distance, const Phase& phase) {
    if (distance <= 0) return 0;
    if (distance > phase.extent()) return phase.taps;
    return phase.spacing == 1 ? distance : divide_up(distance, phase.spacing);
  }
};

Reach reach_of(const Phases& axis, int64_t target) {
  if (axis.count == 1) return {axis[0], target, axis.sources};
  return {axis[target % axis.count], target / axis.count, axis.sources};
}

/// The end of the run of targets from `j` on that have the same taps as `j`, whose reach is given.
int64_t end_of_run(const Phase& phase, const Reach& reach, int64_t j, int64_t sources) {
  if (phase.taps == 0) return phase.count;
  if (reach.count < phase.taps) return j + 1;
  const int64_t room = sources - 1 - reach.source(reach.count - 1);
  return j + 1 + (phase.step == 1 ? room : room / phase.step);
}

/// Lists the taps of `reach`, as if in the first line of the source and of the window.
void list_line(Tap* taps, const Reach& reach, const Phase& phase, TapOrder order,
               int64_t channels) {
  const bool interleaves = order == TapOrder::in_runs && phase.spacing == 1 && phase.step > 1;
  const bool has_runs = interleaves || phase.step == phase.spacing;
  const int64_t period = interleaves ? phase.step : 1;
  for (int64_t first = 0; first < lesser(period, reach.count); ++first) {
    Tap* const run = taps;
    for (int64_t t = first; t < reach.count; t += period)
      *taps++ = {reach.source(t) * channels, reach.tap(t), t + phase.step >= reach.count, 1};
    for (Tap* tap = run; has_runs && tap != taps; ++tap) tap->run = taps - tap;
  }
}

/// The same place in a later line. If lines are so long that each is a steady stream, it is a
/// bundle further on instead, for pixels `step` apart.
int64_t distance_ahead(int64_t line, int64_t step) {
  constexpr int64_t least = 1024;
  return line == 0 || line > part_elements ? greater_of(least, 12 * step) : round_up(least, line);
}

/// Starting a stretch takes as long as a few dozen vectors do, so short lines give way to the
/// batch.
int64_t images_together(const Gathering& gathering, int64_t channels) {
  const int64_t batch = gathering.windows.batch;
  const int64_t pixels = gathering.axes[2][0].count;
  const bool is_short = pixels < 3 || pixels * divide_up(channels, Vec<float>::lanes) < 16;
  return is_short && batch > pixels ? lesser(batch, channels > 64 ? 12 : 24) : 1;
}

}  // namespace

StretchWalk::StretchWalk(const Windows& windows, Towards towards, int64_t channels, TapOrder order)
    : gathering_(windows, towards),
      channels_(channels),
      order_(order),
      images_(images_together(gathering_, channels)),
      lines_(divide_up(windows.batch, images_) * gathering_.axes[0].targets *
             gathering_.axes[1].targets),
      cuts_(lesser(divide_up(gathering_.axes[2].targets * channels, part_elements),
                   gathering_.axes[2][0].count)) {}

int64_t StretchWalk::grain() const {
  const auto& [deep, down, across] = gathering_.axes;
  const int64_t taps = greater_of(deep[0].taps * down[0].taps * across[0].taps / 2, 1);
  const int64_t most =
      grain_for(images_ * across.targets / cuts_ * greater_of(channels_, 16) * taps / 2);
  // Two tasks must be of one size to gain from two threads.
  return parts() > most ? divide_up(parts(), round_up(divide_up(parts(), most), 2)) : most;
}

void StretchWalk::walk(int64_t begin, int64_t end, const void* context,
                       void (*visit)(const void*, const Stretch&)) const {
  const auto& [deep, down, across] = gathering_.axes;
  int64_t most_taps = 1;
  for (const WindowAxis& axis : gathering_.windows.axes) {
    most_taps *= lesser(axis.taps, greater_of(axis.image, axis.windows));
  }
  const Scratch<Tap> taps(most_taps);
  const Scratch<Tap> line_taps(most_taps);
  const int64_t source_ahead =
      distance_ahead(down[0].step * across.sources * channels_, across[0].step * channels_);
  const int64_t target_ahead =
      distance_ahead(across.targets * channels_, across[0].target_step * channels_);
  const int64_t source_image = deep.sources * down.sources * across.sources * channels_;
  const int64_t target_image = deep.targets * down.targets * across.targets * channels_;
  const bool spans_images = images_ > 1;

  for (int64_t part = begin; part < end; ++part) {
    const int64_t line = part / cuts_;
    const int64_t cut = part % cuts_;
    const int64_t plane = line / down.targets;
    const int64_t image = plane / deep.targets * images_;
    const int64_t first_plane = image * deep.sources;
    const int64_t first_target =
        image * target_image + line % (deep.targets * down.targets) * across.targets * channels_;
    const Reach z = reach_of(deep, plane % deep.targets);
    const Reach y = reach_of(down, line % down.targets);
    for (int64_t p = 0; p < across.count; ++p) {
      const Phase& phase = across[p];

      const int64_t last = cuts_ == 1 ? phase.count : phase.count * (cut + 1) / cuts_;
      for (int64_t j = cuts_ == 1 ? 0 : phase.count * cut / cuts_; j < last;) {
        const Reach x(phase, j, across.sources);
        list_line(line_taps.data(), x, phase, order_, channels_);
        Tap* tap = taps.data();
        for (int64_t tz = 0; tz < z.count; ++tz) {
          for (int64_t ty = 0; ty < y.count; ++ty) {
            const int64_t source_line = (first_plane + z.source(tz)) * down.sources + y.source(ty);
            const int64_t offset = source_line * across.sources * channels_;
            const int64_t number = gathering_.tap_number(z.tap(tz), y.tap(ty), 0);
            const bool leads = p == 0 && tz + 1 == z.count && ty + down[0].step >= y.count;
            for (int64_t i = 0; i < x.count; ++i) {
              const Tap& own = line_taps[i];
              *tap++ = {offset + own.offset, number + own.number, leads && own.leads,
                        spans_images ? 1 : own.run};
            }
          }
        }
        const int64_t pixels =
            spans_images ? 1 : lesser(end_of_run(phase, x, j, across.sources), last) - j;
        visit(context,
              {.pixels = spans_images ? lesser(images_, gathering_.windows.batch - image) : pixels,
               .target = first_target + (phase.first + j * phase.target_step) * channels_,
               .target_step = spans_images ? target_image : phase.target_step * channels_,
               .source_step = spans_images ? source_image : phase.step * channels_,
               .taps = taps.data(),
               .tap_count = tap - taps.data(),
               .source_ahead = source_ahead,
               .target_ahead = target_ahead});
        j += pixels;
      }
    }
  }
}

}  // namespace reel::kernels::inline REEL_TARGET
