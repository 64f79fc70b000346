#include <fcntl.h>
#include <unistd.h>

#include <cctype>
#include <cstring>
#include <fstream>
#include <reel/core/options.hpp>
#include <reel/internal/csv_cell.hpp>
#include <reel/internal/file.hpp>
#include <reel/training/callbacks.hpp>
#include <set>

#include "folders.hpp"
#include "names.hpp"

namespace reel::callbacks {

namespace {

class CsvHooks : public CallbackHooks {
 public:
  CsvHooks(std::string path, const CSVLoggerOptions& options)
      : path_(std::move(path)), options_(options) {
    if (std::isalnum(static_cast<unsigned char>(options.separator)) != 0 ||
        std::strchr(".+-\"\r\n", options.separator) != nullptr)
      fail<ValueError>("CSVLogger: separator cannot be a quote, a line break or part of a number");
  }

  // The old content is cut off only with the first row, since a resumed run goes on from it.
  void on_train_begin() override {
    memory_ = {};
    if (!run().is_chief) return;
    detail::make_folders_for(path_);
    file_ =
        with_context(path_, [&] { return io::File::open(path_, O_WRONLY | O_CREAT | O_APPEND); });
    if (options_.append) memory_.bytes = size();
  }

  void on_epoch_end(int64_t epoch, Logs& logs) override {
    if (!run().is_chief) return;
    with_context(path_, [&] {
      std::string text = memory_.columns.empty() ? choose_columns(logs) : "";
      text += std::to_string(epoch);
      for (const std::string& column : memory_.columns) {
        const std::optional<double> value = logs.find(column);
        text += options_.separator + (value ? fmt::format("{}", *value) : "NA");
      }
      append(text + '\n');
    });
  }

  void on_train_end(const Logs& /*logs*/) override { file_ = {}; }

  CallbackState state() const override {
    if (size() > 0)
      with_context(path_, [&] { file_.sync(); });  // a backup must not outlast the rows
    return {to_config(memory_)};
  }
  void set_state(const CallbackState& state) override {
    memory_ = from_config<Memory>(state.values);
    if (size() < memory_.bytes) memory_ = {};  // the file was removed meanwhile
  }

 private:
  struct Memory {
    /// How much of the file stays.
    int64_t bytes = 0;
    std::vector<std::string> columns{};
    REEL_OPTIONS(bytes, columns)
  };

  /// 0 for a pipe or a terminal.
  int64_t size() const { return std::max<int64_t>(::lseek(file_.descriptor(), 0, SEEK_END), 0); }

  /// Returns the header, if the file needs one.
  std::string choose_columns(const Logs& logs) {
    std::set<std::string> names(logs.names().begin(), logs.names().end());
    if (const auto& all = run().log_names) names.insert(all->begin(), all->end());
    memory_.columns.assign(names.begin(), names.end());
    std::string header = "epoch";
    for (const std::string& name : names)
      header += options_.separator + io::csv_cell(name, {&options_.separator, 1});
    if (memory_.bytes == 0) return header + '\n';

    std::string existing(header.size() + 1, '\0');
    std::ifstream(path_).read(existing.data(), std::ssize(existing));
    if (existing != header + '\n' && existing != header + '\r') {
      fail<FileError>("cannot append to a file whose header is not {}", header);
    }
    return "";
  }

  void append(std::string_view text) {
    if (size() > memory_.bytes && ::ftruncate(file_.descriptor(), memory_.bytes) != 0)
      io::fail_with_errno("truncate");
    file_.write(text);
    memory_.bytes += std::ssize(text);
  }

  std::string path_;
  CSVLoggerOptions options_;
  Memory memory_;
  io::File file_;
};

}  // namespace

CSVLogger::CSVLogger(std::string filename, const CSVLoggerOptions& options)
    : Callback(CsvHooks(std::move(filename), options)) {}

}  // namespace reel::callbacks
