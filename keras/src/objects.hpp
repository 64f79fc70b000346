// Between Keras's description of one layer, loss, optimizer or the like, and reel's config of it.
#pragma once

#include <reel/core/config.hpp>

namespace reel::keras {

/// What the `from_config` of the object's kind takes. Throws ValueError for Python code, and for a
/// dtype policy that mixes precisions.
Config import_object(const Config& object);
/// The same for the value of one option.
Config import_value(const Config& value);
/// What Keras takes for `config`, which a handle gave. `module` is where Keras keeps its kind.
Config export_object(const Config& config, std::string_view module);

/// Whether the object's class is Keras's own, and not a user's.
bool is_from_keras(const Config& object);
/// "Name", for a class that Python registered as "package>Name".
std::string_view without_package(std::string_view class_name);

}  // namespace reel::keras
