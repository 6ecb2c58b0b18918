// One step of a plan, with all its offsets listed once for the many times that it is run.
#pragma once

#include <memory>

#include "planning/plan.h"
#include "running/tiles.h"

namespace bnet {

// Both operands' offsets for each combination of the loops' states, last fastest.
std::vector<Offsets> offsets_of(Span<Loop> loops);

// The part of a step that goes in strips of one width.
struct Listing {
    StripKernel kernel;
    Strips strips;
    std::shared_ptr<const void> owner;  // of what the strips point to
};

// The first `kept` loops are the result's, and each entry is a total over the others. The strips
// are vectors if the last kept loop has a stride of 1 on the left, and of 0 or 1 on the right.
std::vector<Listing> list_step(const Network& network, Span<Loop> loops, size_t kept,
                               Semiring semiring);

}  // namespace bnet
