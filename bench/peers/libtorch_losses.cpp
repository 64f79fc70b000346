#include "../harness.hpp"

namespace bench {

Kinds loss_kinds() { return {}; }

}  // namespace bench
