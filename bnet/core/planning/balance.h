// Making the tree of steps shallow, so that a change to one factor's weights reaches the answer in
// few steps. On a chain, elimination makes a tree as deep as the chain is long.
//
// Each heavy path (Sleator and Tarjan, 1983) is a long product, and is regrouped as a balanced one.
// The depth is then logarithmic, but the steps are wider, so it does not always pay.
#pragma once

#include "planning/builder.h"

namespace bnet {

// The time of changing each weighted factor once, and following each change to the answer.
double revision_cost(const Plan& plan);

// Makes the steps of a forward pass again, regrouped, after the same inputs. Returns the answer.
SlotId balance(const Plan& original, Builder& builder);

}  // namespace bnet
