// Optimizers and schedules by name, apart from the rest so that only programs that ask link them
// all.
#include <algorithm>
#include <cctype>
#include <reel/internal/registry.hpp>
#include <reel/optimizers.hpp>

namespace reel {

namespace {

std::string lowercase(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

/// The classes of one kind of handle, reel's and the user's, whatever the case of their names.
template <class Handle>
class Classes {
 public:
  using Make = std::function<Handle(const Config&)>;

  Classes(std::string_view kind, std::initializer_list<std::pair<const char*, Make>> own)
      : kind_(kind) {
    for (const auto& [name, make] : own) {
      add(name, make);
      own_names_ += (own_names_.empty() ? "" : ", ") + lowercase(name);
    }
  }

  void add(const std::string& name, Make make) { makers_.add(lowercase(name), std::move(make)); }

  Handle make(const Config& config) const {
    const std::string& name = (config.is_string() ? config : config.at("class_name")).as_string();
    const Config* options = config.is_string() ? nullptr : config.find("config");
    const Make maker = makers_.find(lowercase(name));
    if (!maker)
      fail<ValueError>("unknown {} \"{}\": it must be registered, or one of {}", kind_, name,
                       own_names_);
    return with_context(name, [&] { return maker(options != nullptr ? *options : Config()); });
  }

 private:
  std::string_view kind_;
  std::string own_names_;
  detail::ClassRegistry<Handle> makers_;
};

template <class Class, class Options>
Class make(const Config& config) {
  return Class(from_config<Options>(config));
}
#define REEL_CLASS(Class) std::make_pair(#Class, &make<Class, Class##Options>)

Classes<LearningRate>& schedule_classes() {
  using namespace optimizers::schedules;
  static Classes<LearningRate> classes(
      "schedule", {REEL_CLASS(ExponentialDecay), REEL_CLASS(InverseTimeDecay),
                   REEL_CLASS(PolynomialDecay), REEL_CLASS(PiecewiseConstantDecay),
                   REEL_CLASS(CosineDecay), REEL_CLASS(CosineDecayRestarts)});
  return classes;
}

Classes<Optimizer>& optimizer_classes() {
  using namespace optimizers;
  static Classes<Optimizer> classes(
      "optimizer",
      {REEL_CLASS(SGD), REEL_CLASS(RMSprop), REEL_CLASS(Adam), REEL_CLASS(AdamW),
       REEL_CLASS(Adamax), REEL_CLASS(Nadam), REEL_CLASS(Adadelta), REEL_CLASS(Adagrad),
       REEL_CLASS(Adafactor), REEL_CLASS(Ftrl), REEL_CLASS(Lamb), REEL_CLASS(Lion)});
  return classes;
}

}  // namespace

LearningRate LearningRate::from_config(const Config& config) {
  if (config.is_number()) return config.as_double();
  return schedule_classes().make(config);
}

void LearningRate::register_class(const std::string& class_name,
                                  std::function<LearningRate(const Config&)> make) {
  schedule_classes().add(class_name, std::move(make));
}

Optimizer Optimizer::from_config(const Config& config) { return optimizer_classes().make(config); }

void Optimizer::register_class(
    const std::string& class_name,
    std::function<Optimizer(const Config& own, const OptimizerOptions& shared)> make) {
  optimizer_classes().add(class_name, [make = std::move(make)](Config own) {
    const Config defaults = to_config(OptimizerOptions());
    Config shared = Config::object();
    for (const std::string& key : defaults.keys()) {
      if (own.find(key) != nullptr) shared.append(key, own.take(key));
    }
    return make(own, reel::from_config<OptimizerOptions>(shared));
  });
}

}  // namespace reel
