// Plans as a flat list of numbers, to show to a user or to run in another language.
//
// A list is its length and then its items. The whole is a list of plans, each of which is:
//
//   feasible, cost, runs, work, memory, unsliced work, unsliced memory,
//   the list of variables in order of elimination, and that of the sliced ones,
//   the list of inputs, each a variable, 1 for its weights or 0 for its table, and a list of axes,
//   the list of steps, each two slots and a list of axes,
//   the list of outputs, each a variable (-1 for the first) and a slot.
//
// Slot 0 holds the number 1, the inputs fill the next ones, and then each step fills one. A last
// plan may follow the question's own, for evidence that is cut off from it and may be impossible.
#pragma once

#include "running/cache.h"

namespace bnet {

std::vector<double> describe(const Job& job, Workspace& workspace, const Prepared& prepared);

}  // namespace bnet
