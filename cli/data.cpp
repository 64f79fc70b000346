#include "data.hpp"

#include <strings.h>

#include <algorithm>
#include <reel/internal/reader.hpp>
#include <reel/internal/targets.hpp>
#include <reel/io.hpp>
#include <reel/ops.hpp>

#include "paths.hpp"

namespace reel::cli {

namespace {

void require_one_each(const Names& given, const std::vector<End>& ends, std::string_view flag) {
  if (given.size() != ends.size()) {
    fail<ValueError>("--{} has {} names, but needs one for each of {}", flag, given.size(),
                     io::excerpts(names_of(ends)));
  }
}

/// The arrays that `--flag` names; or else the one called `flag`, or those named as `ends` are.
Tensors choose_arrays(const io::TensorMap& arrays, Names names, const std::vector<End>& ends,
                      const std::string& flag) {
  if (names.empty())
    names = ends.size() == 1 && !arrays.contains(ends[0].name) ? Names{flag} : names_of(ends);
  require_one_each(names, ends, flag);
  Tensors chosen;
  with_context("--" + flag, [&] {
    for (const std::string& name : names) chosen.push_back(arrays.at(name));
  });
  return chosen;
}

Batch from_arrays(const io::TensorMap& arrays, const Signature& model, Targets targets,
                  const DataOptions& options) {
  Batch batch{choose_arrays(arrays, options.x, model.inputs, "x")};
  if (targets == Targets::unwanted) return batch;
  batch.y = choose_arrays(arrays, options.y, model.outputs, "y");
  if (!options.sample_weight.empty() || arrays.contains("sample_weight")) {
    batch.sample_weight =
        arrays.at(options.sample_weight.empty() ? "sample_weight" : options.sample_weight);
  }
  return batch;
}

/// Hands out `columns` to `ends` in turn: to a lone one all, and otherwise `width_of` each.
template <class Width>
std::vector<Names> share_out(const Names& columns, const std::vector<End>& ends,
                             std::string_view flag, const Width& width_of) {
  std::vector<Names> shares;
  int64_t needed = 0;
  for (const End& end : ends) {
    const int64_t width = width_of(end);
    const int64_t first = needed;
    needed += width == unknown ? std::max<int64_t>(std::ssize(columns) - first, 1) : width;
    if (needed <= std::ssize(columns))
      shares.emplace_back(columns.begin() + first, columns.begin() + needed);
  }
  if (needed != std::ssize(columns)) {
    fail<ValueError>(
        "the model needs {} columns for --{}, but got {}: {}; choose them with --x, --y or "
        "--ignore",
        needed, flag, columns.size(), io::excerpts(columns));
  }
  return shares;
}

Tensor read_samples(const io::Table& table, const Names& columns, const End& end,
                    const io::NumberOptions& options) {
  const Tensor values = table.matrix(columns, options);
  if (const Tensor infinite = isinf(values); any(infinite).item<bool>()) {
    const auto place = argmax(infinite).item<int64_t>();
    fail<ValueError>("row {}, column {}: the value is infinite in {}", place / columns.size() + 1,
                     io::excerpt(columns[place % columns.size()]), options.dtype);
  }
  return reshape(values, end.spec.shape.with(0, table.rows()));
}

/// One column that says which class each row is, as numbers from 0 or as text. If `classes` is
/// empty, it becomes the texts.
Tensor read_classes(const io::Table& table, const std::string& column, const End& output,
                    Names& classes) {
  Tensor ids;
  if (classes.empty() && table.is_numeric(column)) {
    ids = table.numbers(column, {.dtype = DType::int32});
  } else {
    io::Labels labels = table.labels(column, classes);
    const int64_t expected = std::max<int64_t>(output.width(), 2);
    if (std::ssize(labels.classes) != expected) {
      fail<ValueError>(
          "the model tells {} classes apart, but got {}: {}; list them all with --classes",
          expected, labels.classes.size(), io::excerpts(labels.classes));
    }
    ids = labels.ids;
    classes = std::move(labels.classes);
  }
  if (output.is_sparse || output.width() == 1) return ids;
  // `one_hot` would take -1 for no class at all.
  return one_hot(losses::class_ids(ids, output.width(), io::excerpt(column)), output.width());
}

/// `classes` is for a model with one output.
Tensors read_targets(const io::Table& table, const Names& columns, const Signature& model,
                     Names& classes) {
  const bool one_each = columns.size() == model.outputs.size();
  const auto shares = share_out(columns, model.outputs, "y",
                                [&](const End& end) { return one_each ? 1 : end.width(); });
  Tensors targets;
  for (size_t i = 0; i < shares.size(); ++i) {
    const End& output = model.outputs[i];
    Names unlisted;
    Names& own_classes = shares.size() == 1 ? classes : unlisted;
    const bool holds_classes =
        shares[i].size() == 1 &&
        (!own_classes.empty() || output.width() > 1 || !table.is_numeric(shares[i][0]));
    if (holds_classes) {
      targets.push_back(read_classes(table, shares[i][0], output, own_classes));
    } else {
      const End end = output.is_sparse ? End{output.name, {output.spec.shape.without(-1)}} : output;
      targets.push_back(
          read_samples(table, shares[i], end, {.dtype = float_dtype(output.spec.dtype)}));
    }
  }
  return targets;
}

/// How many of `names` are among `columns`, in any letter case.
size_t count_among(const Names& columns, const Names& names) {
  return std::ranges::count_if(names, [&](const std::string& name) {
    return std::ranges::any_of(columns, [&](const std::string& column) {
      return strcasecmp(column.c_str(), name.c_str()) == 0;
    });
  });
}

/// Those that the options name; or else those read before, if the table has any of them; or else
/// those named as `ends` are, if it has them all.
Names choose_columns(const io::Table& table, const Names& given, const Names& before,
                     const std::vector<End>& ends) {
  if (!given.empty()) return given;
  if (count_among(table.columns(), before) > 0) return before;
  return count_among(table.columns(), names_of(ends)) == ends.size() ? names_of(ends) : Names();
}

Columns choose_columns(const io::Table& table, const Signature& model, Targets targets,
                       const DataOptions& options, const Columns& before) {
  Columns chosen{choose_columns(table, options.x, before.x, model.inputs),
                 choose_columns(table, options.y, before.y, model.outputs),
                 options.classes.empty() ? before.classes : options.classes};
  if (chosen.y.empty() && targets == Targets::wanted) {
    fail<ValueError>("say with --y which column to learn; there are {}",
                     io::excerpts(table.columns()));
  }
  Names others = options.ignore;
  if (targets == Targets::wanted || count_among(table.columns(), chosen.y) == chosen.y.size())
    others.append_range(chosen.y);
  if (!options.sample_weight.empty()) others.push_back(options.sample_weight);
  // A column that is now the target, say, is no longer an input.
  const bool has_new_use = options.x.empty() && count_among(others, chosen.x) > 0;
  if (chosen.x.empty() || has_new_use) chosen.x = table.columns_except(others);
  return chosen;
}

Batch from_table(const io::Table& table, const Signature& model, Targets targets,
                 const DataOptions& options, Columns& columns) {
  if (table.rows() == 0) fail<ValueError>("there are no rows below the header");
  columns = choose_columns(table, model, targets, options, columns);
  const auto shares =
      share_out(columns.x, model.inputs, "x", [](const End& end) { return end.width(); });
  Tensors x;
  for (size_t i = 0; i < shares.size(); ++i) {
    const End& input = model.inputs[i];
    x.push_back(read_samples(table, shares[i], input,
                             {.dtype = input.spec.dtype, .missing = options.missing}));
  }
  Batch batch{x};
  if (targets == Targets::wanted) {
    batch.y = read_targets(table, columns.y, model, columns.classes);
    if (!options.sample_weight.empty()) batch.sample_weight = table.numbers(options.sample_weight);
  }
  // With no header, a column's name is only its place, which another file need not keep.
  if (options.csv.header_line == 0) columns = {.classes = columns.classes};
  return batch;
}

}  // namespace

Batch read_data(const std::string& path, const Signature& model, Targets targets,
                const DataOptions& options, Columns& columns) {
  return with_context(path, [&] {
    if (has_extension(path, ".npz"))
      return from_arrays(io::load_npz(path), model, targets, options);
    if (has_extension(path, ".npy"))
      return from_arrays({{"x", io::load_npy(path)}}, model, targets, options);
    if (has_extension(path, ".safetensors"))
      return from_arrays(io::load_safetensors(path), model, targets, options);
    return from_table(io::load_csv(path, options.csv), model, targets, options, columns);
  });
}

}  // namespace reel::cli
