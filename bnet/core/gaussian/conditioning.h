// Exact inference in a linear Gaussian system, which is what bnet_condition does.
#pragma once

#include "monitor.h"

namespace bnet::gaussian {

void condition(const bnet_system& system, const bnet_moments& moments, Monitor& monitor);

}  // namespace bnet::gaussian
