#include <reel/training.hpp>

#include "case.hpp"

namespace reel::cases {

namespace {

FitOptions fit_options(const Case& test) {
  FitOptions options{.verbose = 0, .sample_weight = tensor_of(test["sample_weight"])};
  const Config& given = test["options"];
  for (const std::string& name : given.keys()) {
    const Config& value = given.at(name);
    if (name == "batch_size") {
      options.batch_size = value.as_int();
    } else if (name == "epochs") {
      options.epochs = value.as_int();
    } else if (name == "initial_epoch") {
      options.initial_epoch = value.as_int();
    } else if (name == "validation_split") {
      options.validation_split = value.as_double();
    } else if (name == "shuffle") {
      options.shuffle = value.as_bool();
    } else if (name == "class_weight") {
      for (const std::string& label : value.keys())
        options.class_weight[std::stoll(label)] = value.at(label).as_double();
    } else {
      throw Mismatch("unknown option of fit: " + name);
    }
  }
  return options;
}

}  // namespace

Run prepare_fit(const Case& test) {
  const Sequential layers;
  for (const Config& layer : test["layers"].as_list()) layers.add(Layer::from_config(layer));
  const CompileOptions compile{.optimizer = Optimizer::from_config(test["optimizer"]),
                               .loss = Loss::from_config(test["loss"]),
                               .metrics = Codec<Metrics>::decode(test["metrics"])};

  return [&test, model = Model(layers), compile, options = fit_options(test)] {
    const Tensor x = tensor_of(test["x"]);
    model.build(x.shape().with(0, unknown), x.dtype());
    model.set_weights(tensors_of(test["weights"]));
    model.compile(compile);
    const History history = model.fit(x, tensor_of(test["y"]), options);

    const Config& recorded = test["history"];
    if (history.names().size() != recorded.keys().size()) {
      throw Mismatch("the history has other metrics than were recorded: " +
                     history.config().dump());
    }
    for (const std::string& name : recorded.keys()) {
      test.expect_values(name, tensor(history.at(name)),
                         tensor(Codec<std::vector<double>>::decode(recorded.at(name))));
    }
    test.expect("weights_after", model.get_weights(), tensors_of(test["weights_after"]));
    test.expect("predictions", model.predict(x), tensor_of(test["predictions"]));
  };
}

}  // namespace reel::cases
