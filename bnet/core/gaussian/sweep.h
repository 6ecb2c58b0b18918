// The Kalman filter and smoother, for a system that is long and narrow.
#pragma once

#include "monitor.h"

namespace bnet::gaussian {

// Answers for the `needed` variables. It returns false, having added to no total, if the system has
// many unknowns in use at a time, or if the question is not one that it takes.
bool sweep(const bnet_system& system, const bnet_moments& moments, const Variables& needed,
           Monitor& monitor);

}  // namespace bnet::gaussian
