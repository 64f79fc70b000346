#include "case.hpp"

namespace reel::cases {

Run prepare_layer(const Case& /*test*/) { throw Mismatch("this kind of case is unknown"); }

}  // namespace reel::cases
