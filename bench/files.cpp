#include "harness.hpp"

namespace bench {

Kinds file_kinds() { return {}; }

}  // namespace bench
