// Slicing, or cutset conditioning (Pearl, 1988): past the memory limit, a variable is fixed as if
// observed, and the plan is run once for each of its states.
#pragma once

#include "planning/plan.h"

namespace bnet {

// The variable to fix that shrinks these slots most, for the work that it repeats, or kBlank.
Variable best_slice(const Network& network, const Roles& roles, const Plan& plan,
                    const std::vector<SlotId>& crowd);

}  // namespace bnet
