// The order in which the unknowns of a linear Gaussian system are eliminated.
#pragma once

#include "monitor.h"

namespace bnet::gaussian {

// Returns each variable's place in the order, or -1 if it is not `needed` or no row leaves it
// blank.
Variables places_in_order(const bnet_system& system, const Variables& needed, Monitor& monitor);

}  // namespace bnet::gaussian
