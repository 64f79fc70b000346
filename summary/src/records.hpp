// TFRecord framing: a length in 8 bytes, its checksum in 4, the data, and its checksum in 4.
#pragma once

#include <optional>
#include <reel/internal/reader.hpp>
#include <string>
#include <string_view>

namespace reel::summary {

/// Appends a record of `data` to `records`, leaving the checksums for `seal_records`.
void append_record(std::string& records, std::string_view data);
/// Fills in the checksums of all `records`.
void seal_records(std::string& records);

/// The data of the next record, or nothing at the end. Throws FileError if it is cut off or
/// corrupt.
std::optional<std::string> read_record(io::Reader& reader);

}  // namespace reel::summary
