#include <chrono>
#include <reel/internal/option_ranges.hpp>
#include <reel/ops.hpp>
#include <reel/summary/file_writer.hpp>
#include <reel/training/callbacks.hpp>
#include <reel/training/model.hpp>

#include "names.hpp"

namespace reel::callbacks {

namespace {

using Clock = std::chrono::steady_clock;

class TensorBoardHooks : public CallbackHooks {
 public:
  explicit TensorBoardHooks(const TensorBoardOptions& options) : options_(options) {
    require_at_least({"TensorBoard", "histogram_freq"}, options.histogram_freq, 0);
    require_at_least({"TensorBoard", "update_freq"}, options.update_freq, 1);
  }

  void on_train_begin() override {
    train_.reset();
    validation_.reset();
    if (!run().is_chief) return;
    train_.emplace(options_.log_dir + "/train");
    if (run().validates) validation_.emplace(options_.log_dir + "/validation");
    if (model().built()) describe_model();
    start_.reset();
  }

  void on_train_batch_begin(int64_t batch) override {
    if (!start_) start_ = {Clock::now(), batch, run().samples};
    steps_ = batch + 1;
  }

  void on_train_batch_end(int64_t /*batch*/, const Logs& logs) override {
    if (!train_ || !options_.update_freq || ++batches_ % *options_.update_freq != 0) return;
    for (size_t i = 0; i < logs.size(); ++i)
      train_->scalar("batch_" + logs.names()[i], logs.values()[i], batches_);
  }

  // Validation does not count against the throughput.
  void on_test_begin() override { write_throughput(); }

  void on_epoch_end(int64_t epoch, Logs& logs) override {
    if (!train_) return;
    write_throughput();
    for (size_t i = 0; i < logs.size(); ++i) {
      std::string_view name = logs.names()[i];
      const bool validated = validation_ && name.starts_with(detail::validation_prefix);
      if (validated) name.remove_prefix(detail::validation_prefix.size());
      (validated ? validation_ : train_)
          ->scalar(fmt::format("epoch_{}", name), logs.values()[i], epoch);
    }
    if (!logs.contains("learning_rate"))
      train_->scalar("epoch_learning_rate", model().optimizer().learning_rate(), epoch);
    if (options_.histogram_freq > 0 && epoch % options_.histogram_freq == 0)
      write_histograms(epoch);
    train_->flush();
    if (validation_) validation_->flush();
  }

  void on_train_end(const Logs& /*logs*/) override {
    for (auto* writer : {&train_, &validation_}) {
      if (*writer) (*writer)->close();
      writer->reset();
    }
  }

  CallbackState state() const override { return {batches_}; }
  void set_state(const CallbackState& state) override { batches_ = state.values.as_int(); }

 private:
  struct Start {
    Clock::time_point time;
    int64_t steps;
    int64_t samples;
  };

  void describe_model() const {
    train_->text("model_summary", model().Layer::summary(), 0, {.verbatim = true});
    if (options_.write_graph) train_->add_graph(summary::Graph::of(model()));
  }

  void write_throughput() {
    if (!train_ || !start_) return;
    const double seconds = std::chrono::duration<double>(Clock::now() - start_->time).count();
    train_->scalar("epoch_steps_per_second", (steps_ - start_->steps) / seconds, run().epoch);
    train_->scalar("epoch_samples_per_second", (run().samples - start_->samples) / seconds,
                   run().epoch);
    start_.reset();
  }

  /// A weight that has diverged has no histogram, so its share of non-finite elements is logged.
  void write_histograms(int64_t epoch) const {
    for (const auto& [path, variable] : model().named_weights()) {
      const Tensor& weight = variable.constant();
      const Tensor diverged = logical_not(isfinite(weight));
      if (any(diverged).item<bool>()) {
        train_->scalar(path + "/non_finite", mean(cast(diverged, DType::float32)), epoch);
      } else {
        train_->histogram(path + "/histogram", weight, epoch);
      }
    }
  }

  TensorBoardOptions options_;
  std::optional<summary::FileWriter> train_;
  std::optional<summary::FileWriter> validation_;
  std::optional<Start> start_;
  int64_t steps_ = 0;
  int64_t batches_ = 0;
};

}  // namespace

TensorBoard::TensorBoard(const TensorBoardOptions& options)
    : Callback(std::make_shared<TensorBoardHooks>(options), options.update_freq.has_value()) {}

}  // namespace reel::callbacks
