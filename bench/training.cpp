#include "harness.hpp"

namespace bench {

Kinds training_kinds() { return {}; }

}  // namespace bench
