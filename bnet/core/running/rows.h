// Putting one question to many cases, in whichever of two ways is cheaper.
//
// Together, the rows of a chunk are the states of one more variable, and share a plan and its
// vector instructions. Apart, each row has a plan of its own, which its own findings cut short.
#pragma once

#include "running/workspace.h"

namespace bnet {

// Some rows, just after their run.
struct Chunk {
    const Job& job;
    Workspace& workspace;
    const Plan& plan;
    size_t first, count;
    const double* joints;  // P(joint, evidence), with the plan's rows innermost
    size_t tally;          // no two chunks with the same one are visited at once

    size_t stride() const { return std::max<size_t>(plan.rows, 1); }
};

// What is done with the rows. A row that is found impossible before its run is not visited.
struct RowVisitor {
    std::function<void(const Chunk&)> visit;

    // For a sum over the rows that does not depend on the number of threads: blocks of rows go to
    // separate tallies, and this collects each in the rows' order.
    std::function<void(size_t tally)> collect;
    size_t tally_size = 0;  // entries
};

constexpr size_t kMostTallies = 64;

void for_each_row(const Job& job, Workspace& workspace, const bnet_cases& cases,
                  const RowVisitor& visitor);

}  // namespace bnet
