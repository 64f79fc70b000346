#include <reel/training/callbacks.hpp>

namespace reel::callbacks {

namespace {

template <class Function, class... Arguments>
void call_if_given(const Function& function, Arguments&... arguments) {
  if (function) function(arguments...);
}

class LambdaHooks : public CallbackHooks {
 public:
  explicit LambdaHooks(LambdaCallbackOptions given) : given_(std::move(given)) {}

  void on_train_begin() override { call_if_given(given_.on_train_begin); }
  void on_train_end(const Logs& logs) override { call_if_given(given_.on_train_end, logs); }
  void on_epoch_begin(int64_t epoch) override { call_if_given(given_.on_epoch_begin, epoch); }
  void on_epoch_end(int64_t epoch, Logs& logs) override {
    call_if_given(given_.on_epoch_end, epoch, logs);
  }
  void on_train_batch_begin(int64_t batch) override {
    call_if_given(given_.on_train_batch_begin, batch);
  }
  void on_train_batch_end(int64_t batch, const Logs& logs) override {
    call_if_given(given_.on_train_batch_end, batch, logs);
  }
  std::vector<std::string> added_logs() const override { return given_.added_logs; }

 private:
  LambdaCallbackOptions given_;
};

}  // namespace

LambdaCallback::LambdaCallback(const LambdaCallbackOptions& options)
    : Callback(std::make_shared<LambdaHooks>(options), options.on_train_batch_end != nullptr) {}

}  // namespace reel::callbacks
