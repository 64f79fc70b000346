#include "../harness.hpp"

namespace bench {

Kinds metric_kinds() { return {}; }

}  // namespace bench
