#include "harness.hpp"

namespace bench {

Kinds optimizer_kinds() { return {}; }

}  // namespace bench
