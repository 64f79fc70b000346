#include "case.hpp"

namespace reel::cases {

Run prepare_metric(const Case& /*test*/) { throw Mismatch("this kind of case is unknown"); }

}  // namespace reel::cases
