// A small GPT learns to predict the next character of any text file, and then writes on its own.
// It shows a layer of your own, a functional model, and a dataset that is made as it is read.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iterator>
#include <reel/reel.hpp>
#include <unordered_map>

using namespace reel;

namespace {

/// Numbers the characters of UTF-8 text in the order in which they first appear.
struct Alphabet {
  std::vector<int> encode(const std::string& text) {
    std::vector<int> encoded;
    for (size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
      while (end < text.size() && end - begin < 4 && (text[end] & 0xC0) == 0x80) ++end;
      const auto [entry, is_new] =
          ids.try_emplace(text.substr(begin, end - begin), characters.size());
      if (is_new) characters.push_back(entry->first);
      encoded.push_back(entry->second);
    }
    return encoded;
  }

  std::vector<std::string> characters;
  std::unordered_map<std::string, int> ids;
};

/// Adds a learned vector to each position, since attention alone knows no order.
struct AddPositions : LayerBase {
  void build(const Shape& input) override {
    positions = add_weight("positions", {input[1], input[2]},
                           {.initializer = initializers::RandomUniform()});
  }
  Tensor call(const Tensor& x, CallContext& /*context*/) const override { return x + positions; }

  Variable positions;
};

/// From [batch, context] characters to the logits of the one that follows each.
Model gpt(int64_t alphabet_size, int context, int width, int blocks) {
  const int heads = 4;
  const Tensor text = Input({context}, {.dtype = DType::int32});
  Tensor x = Layer(AddPositions())(layers::Embedding(alphabet_size, width)(text));
  for (int block = 0; block < blocks; ++block) {
    Tensor h = layers::LayerNormalization()(x);
    x = x + layers::MultiHeadAttention(heads, width / heads)({h, h}, {.use_causal_mask = true});
    h = layers::Dense(4 * width,
                      {.activation = activations::gelu})(layers::LayerNormalization()(x));
    x = x + layers::Dense(width)(h);
  }
  return {text, layers::Dense(alphabet_size)(layers::LayerNormalization()(x))};
}

/// Draws the character that follows `text`. A lower temperature makes safer choices.
int next_character(const Model& model, const std::vector<int>& text, int context,
                   double temperature) {
  const int known = static_cast<int>(std::min<size_t>(text.size(), context));
  std::vector<int> window(text.end() - known, text.end());
  window.resize(context);  // the causal mask hides this padding
  const Tensor logits = model(tensor(window, {1, context}))(0, known - 1);
  return random::categorical(logits / temperature, 1).item<int>();
}

}  // namespace

int main(int argc, char** argv) try {
  std::string file;
  std::string prompt;
  int epochs = 10;
  int steps = 200;
  int context = 64;
  int width = 128;
  int blocks = 2;
  int length = 500;
  double temperature = 0.7;
  uint64_t seed = 1;

  CLI::App app("Trains a character-level transformer on a text file, and then writes text.");
  app.option_defaults()->always_capture_default();
  app.add_option("FILE", file, "The text to learn from")->required()->check(CLI::ExistingFile);
  app.add_option("--epochs", epochs, "Rounds of training")->check(CLI::PositiveNumber);
  app.add_option("--steps", steps, "Batches in each round")->check(CLI::PositiveNumber);
  app.add_option("--context", context, "Characters that it sees at once")
      ->check(CLI::PositiveNumber);
  app.add_option("--width", width, "Numbers for each character")->check(CLI::Range(4, 8192));
  app.add_option("--blocks", blocks, "Layers of attention")->check(CLI::PositiveNumber);
  app.add_option("--prompt", prompt, "How the new text starts; by default as the file does");
  app.add_option("--length", length, "Characters to write")->check(CLI::NonNegativeNumber);
  app.add_option("--temperature", temperature, "Higher is wilder")->check(CLI::PositiveNumber);
  app.add_option("--seed", seed, "The same seed gives the same text");
  CLI11_PARSE(app, argc, argv);

  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw FileError(file + ": cannot open it");
  Alphabet alphabet;
  const Tensor text = tensor(alphabet.encode({std::istreambuf_iterator(stream), {}}));
  if (text.size() <= context) {
    throw ValueError(fmt::format("{} has {} characters, but needs more than --context {}", file,
                                 text.size(), context));
  }
  std::vector<int> written =
      prompt.empty() ? std::vector{text(0).item<int>()} : alphabet.encode(prompt);

  // An endless stream of random windows. The target of each character is the one after it.
  random::seed(seed);
  const Dataset windows = Dataset::from_generator([&] {
    const auto start = random::randint({}, 0, text.size() - context).item<int64_t>();
    return Batch{text(Slice{start, start + context}), text(Slice{start + 1, start + context + 1})};
  });

  const Model model = gpt(std::ssize(alphabet.characters), context, width, blocks);
  const int64_t total = int64_t{epochs} * steps;
  const optimizers::schedules::CosineDecay decay({.initial_learning_rate = 0,
                                                  .decay_steps = total - total / 20,
                                                  .alpha = 0.1,
                                                  .warmup_target = 3e-3,
                                                  .warmup_steps = total / 20});
  model.compile({
      .optimizer = optimizers::AdamW({.learning_rate = decay, .global_clipnorm = 1}),
      .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
  });
  model.fit(windows.batch(16), {.epochs = epochs, .steps_per_epoch = steps});

  for (int i = 0; i < length; ++i)
    written.push_back(next_character(model, written, context, temperature));
  fmt::print("\n");
  for (const int id : written) fmt::print("{}", alphabet.characters[id]);
  fmt::print("\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
