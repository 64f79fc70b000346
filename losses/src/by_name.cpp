// The table of all losses. A program that names none as a string links only those that it uses.
#include <reel/internal/class_table.hpp>
#include <reel/internal/crossentropy.hpp>
#include <reel/losses/modules.hpp>

namespace reel {

namespace {

using namespace losses;
using Table = ClassTable<Loss>;

/// Keras's "crossentropy", which the shapes of a batch make one of the three.
struct AnyCrossentropy : Loss {
  explicit AnyCrossentropy(const Options& options)
      : Loss({.class_name = "Crossentropy",
              .options = options,
              .compute = [binary = BinaryCrossentropy(), sparse = SparseCategoricalCrossentropy(),
                          categorical = CategoricalCrossentropy()](const Batch& batch) {
                const LabelKind kind = label_kind(batch);
                if (kind == LabelKind::binary) return binary.unreduced(batch);
                return kind == LabelKind::sparse ? sparse.unreduced(batch)
                                                 : categorical.unreduced(batch);
              }}) {}
};

Table& table() {
#define REEL_ROW(Class, Options) Table::row<Class, Options>(#Class)
  static constexpr Table::Builtin builtins[] = {
      REEL_ROW(BinaryCrossentropy, CrossentropyOptions),
      REEL_ROW(BinaryFocalCrossentropy, BinaryFocalCrossentropyOptions),
      REEL_ROW(CTC, Options),
      REEL_ROW(CategoricalCrossentropy, CrossentropyOptions),
      REEL_ROW(CategoricalFocalCrossentropy, CategoricalFocalCrossentropyOptions),
      REEL_ROW(CategoricalGeneralizedCrossEntropy, CategoricalGeneralizedCrossEntropyOptions),
      REEL_ROW(CategoricalHinge, Options),
      REEL_ROW(Circle, CircleOptions),
      REEL_ROW(CosineSimilarity, CosineSimilarityOptions),
      REEL_ROW(Dice, DiceOptions),
      REEL_ROW(Hinge, Options),
      REEL_ROW(Huber, HuberOptions),
      REEL_ROW(KLDivergence, Options),
      REEL_ROW(L2Loss, SummedOptions),
      REEL_ROW(LogCosh, Options),
      REEL_ROW(LogPoisson, LogPoissonOptions),
      REEL_ROW(MeanAbsoluteError, Options),
      REEL_ROW(MeanAbsolutePercentageError, Options),
      REEL_ROW(MeanPairwiseSquaredError, SummedOptions),
      REEL_ROW(MeanSquaredError, Options),
      REEL_ROW(MeanSquaredLogarithmicError, Options),
      REEL_ROW(Poisson, Options),
      REEL_ROW(SparseCategoricalCrossentropy, SparseCategoricalCrossentropyOptions),
      REEL_ROW(SquaredHinge, Options),
      REEL_ROW(Tversky, TverskyOptions),
      Table::row<AnyCrossentropy, Options>("Crossentropy"),
  };
  static Table classes("loss", builtins);
  return classes;
}

}  // namespace

Loss::Loss(std::string_view identifier)
    : Loss(table().make_by_name(identifier == "ce" ? "crossentropy" : identifier,
                                Config::object())) {}

Loss Loss::from_config(const Config& config) {
  if (config.is_null()) return {};
  if (const std::string* identifier = identifier_in(config)) return *identifier;
  const std::string& class_name = config.at("class_name").as_string();
  Config options = options_in(config);
  const Config* reduction = options.find("reduction");
  if (reduction != nullptr && reduction->is_null()) options.set("reduction", "none");
  if (class_name == "LossFunctionWrapper") {
    return table().make_registered(options.at("name").as_string(), options);
  }
  return table().make(class_name, options);
}

void Loss::register_class(std::string class_name, std::function<Loss(const Config&)> make) {
  detail::ClassRegistry<Loss>::instance().add(std::move(class_name), std::move(make));
}

}  // namespace reel
