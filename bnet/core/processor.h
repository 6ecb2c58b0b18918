// What the processor can do, which is found out as the core runs: a wheel cannot assume it.
#pragma once

#include "network.h"
#include "running/tiles.h"

namespace bnet {

// The kernels for the widest vectors that there are.
const Kernels& kernels(const Network& network);

// The processor notes when a result is too small for a float. The note is the thread's own.
void forget_underflow();
bool underflowed();
void note_underflow();

}  // namespace bnet
