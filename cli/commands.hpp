#pragma once

#include "data.hpp"

namespace reel::cli {

struct Arguments {
  std::string model;
  std::string data;
  std::string output;
  DataOptions reading;
  int64_t batch_size = 32;
  bool quiet = false;

  // These replace the model's own compile settings.
  std::string optimizer;
  std::optional<double> learning_rate;
  Names loss;
  Names metrics;

  int64_t epochs = 1;
  double validation_split = 0;
  std::string validation_data;
  std::string logdir = "logs";
  uint64_t seed = 0;
};

void summarize(const Arguments& arguments);
void fit(const Arguments& arguments);
void evaluate(const Arguments& arguments);
void predict(const Arguments& arguments);

}  // namespace reel::cli
