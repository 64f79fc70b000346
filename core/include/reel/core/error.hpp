#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace reel {

/// The base of everything that reel throws. The message names the op or layer, what it got, and
/// the rule that this breaks.
class Error : public std::exception {
 public:
  explicit Error(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

  /// Puts "`name`: " before the message, unless it already starts so. Catch, call this, rethrow.
  void add_context(std::string_view name);
  /// Replaces the message and keeps the exception's type.
  void reword(std::string message) { message_ = std::move(message); }

 private:
  std::string message_;
};

/// Sizes, ranks or axes that do not fit.
struct ShapeError : Error {
  using Error::Error;
};

/// A dtype that the call does not take.
struct DTypeError : Error {
  using Error::Error;
};

/// An option, label or index outside its range.
struct ValueError : Error {
  using Error::Error;
};

/// A file that cannot be read or written, or whose content is damaged.
struct FileError : Error {
  using Error::Error;
};

/// An allocation that the system refused.
struct MemoryError : Error {
  using Error::Error;
};

}  // namespace reel
