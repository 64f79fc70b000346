#include "case.hpp"

namespace reel::cases {

Run prepare_optimizer(const Case& /*test*/) { throw Mismatch("this kind of case is unknown"); }

}  // namespace reel::cases
