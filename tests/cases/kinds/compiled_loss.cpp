#include "case.hpp"

namespace reel::cases {

Run prepare_compiled_loss(const Case& /*test*/) { throw Mismatch("this kind of case is unknown"); }

}  // namespace reel::cases
