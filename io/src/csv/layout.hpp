// Working out how a CSV file was written.
#pragma once

#include "grid.hpp"
#include "number.hpp"

namespace reel::io::csv {

/// The delimiter that gives the most of the first rows the same number of cells.
char find_delimiter(std::string_view text);
/// The row that names the columns, below any titles. Throws FileError if there is none.
size_t find_header(const Grid& grid);
/// What the cells from `first_row` on show, or else what is usual with `delimiter`.
Notation find_notation(const Grid& grid, size_t first_row, char delimiter);

}  // namespace reel::io::csv
