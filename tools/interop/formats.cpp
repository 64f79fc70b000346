// reel's side of formats.py.
#include <cmath>
#include <iostream>
#include <reel/reel.hpp>

using namespace reel;

namespace {

io::TensorMap load(const std::string& path) {
  if (path.ends_with(".npy")) return {{"array", io::load_npy(path)}};
  if (path.ends_with(".npz")) return io::load_npz(path);
  return io::load_safetensors(path);
}

/// Writes what `input` holds in every format. The text shows that reel understood the values, which
/// copying their bytes would not.
void convert(const std::string& input, const std::string& stem) {
  const io::TensorMap tensors = load(input);
  io::Metadata metadata;
  if (input.ends_with(".safetensors")) metadata = io::inspect_safetensors(input).metadata;
  io::save_safetensors(stem + ".safetensors", tensors, metadata);
  io::save_npz(stem + ".npz", tensors);
  io::save_npz(stem + ".compressed.npz", tensors, {.compress = true});
  Config values = Config::object();
  for (const auto& [name, tensor] : tensors) {
    io::save_npy(stem + std::to_string(values.keys().size()) + ".npy", tensor);
    values.append(name, Codec<std::vector<double>>::encode(tensor.to_vector<double>()));
  }
  std::cout << values.dump();
}

void copy_table(const std::string& input, const std::string& output) {
  const io::Table table = io::load_csv(input);
  std::vector<io::CsvColumn> columns;
  for (const std::string& name : table.columns()) {
    if (table.is_numeric(name)) {
      columns.emplace_back(name, table.numbers(name, {.dtype = DType::float64}));
    } else {
      columns.emplace_back(name, table.texts(name));
    }
  }
  io::save_csv(output, columns);
}

void log_run(const std::string& logdir, const io::TensorMap& data) {
  const summary::FileWriter writer(logdir + "/run");
  summary::Collector summaries;
  const auto scope = summaries.scope("train");
  for (int step = 0; step < 3; ++step) {
    summaries.scalar("größe (m)", step == 1 ? NAN : step + 0.5);
    summaries.histogram("kernel", data.at("values"), {.family = "weights", .buckets = 7});
    summaries.text("note", "**naïve** \xff");
    writer.add_summary(*summaries.merge_all(), step);
  }
  for (int channels = 1; channels <= 4; ++channels) {
    const Tensor pictures = data.at("pixels")(ellipsis, Slice{0, channels});
    writer.image("pictures" + std::to_string(channels), pictures, 0, {.max_outputs = 2});
  }
  const Sequential model{Input({3}, {.name = "x"}), layers::Dense(5), layers::Dense(2)};
  writer.add_graph(model);

  const GradientTape tape;
  const Tensors halves = split(Variable(ones({4}), {.name = "v"}), 2);
  const Tensor total = halves[0] + halves[1] + halves[1];
  summary::FileWriter(logdir + "/tape").add_graph(tape);
}

void print_scalars(const std::string& logdir, const std::string& tag) {
  const summary::Scalars scalars = summary::read_scalars(logdir, tag);
  Config events = Config::list();
  for (const auto& event : scalars.events) {
    events.push_back(Config::list({event.step, event.value, event.wall_time}));
  }
  std::cout << Config::object({{"events", events}, {"damage", scalars.damage}}).dump();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw ValueError("usage: interop_formats convert|table|log|scalars A B");
  const std::string_view command = argv[1];
  if (command == "convert") convert(argv[2], argv[3]);
  if (command == "table") copy_table(argv[2], argv[3]);
  if (command == "log") log_run(argv[2], load(argv[3]));
  if (command == "scalars") print_scalars(argv[2], argv[3]);
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
