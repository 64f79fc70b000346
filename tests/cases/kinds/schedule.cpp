#include "case.hpp"

namespace reel::cases {

Run prepare_schedule(const Case& /*test*/) { throw Mismatch("this kind of case is unknown"); }

}  // namespace reel::cases
