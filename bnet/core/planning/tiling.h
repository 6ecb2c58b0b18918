// Grouping a large step's loops, so that it runs as a stack of small matrix products.
//
// The lanes are the innermost variables of one kind in the left operand. Where they do not lie side
// by side in an operand, each tile of it is first gathered into a buffer (Matthews, 2018).
#pragma once

#include "planning/plan.h"

namespace bnet {

constexpr size_t kTileWidth = 256, kTileDepth = 64, kTileRows = 128;

enum class Access : uint8_t { broadcast, contiguous, gathered };

// How one operand is read along these loops.
Access access(Span<Loop> lanes, size_t Loop::* operand);

size_t entries(Span<Loop> loops);

// Sets the step's tiling to the cheapest, and puts its loops in that order. The variable `row`
// stays innermost, as it is in every other slot.
void tile(Step& step, Loop* loops, Variable row);

}  // namespace bnet
