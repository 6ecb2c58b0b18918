// Structure learning: hill climbing over the orders of the columns.
//
// Given an order, each column takes its best parents among those before it, and no cycle can arise
// (Teyssier and Koller, 2005). A step moves one column to its best place, which can turn many links
// at once (Andrews, Ramsey and others, 2023). At a local optimum, a column and its neighbours are
// put in random places and the climb goes on. The result is kept unless it is worse.
#pragma once

#include "basics.h"
#include "monitor.h"

namespace bnet::learning {

void search(const bnet_data& data, Monitor& monitor, const int32_t* most_parents, uint64_t seed,
            const int32_t* order, uint8_t* links);

void gains(const bnet_data& data, Monitor& monitor, Span<int32_t> given, double* outputs);

}  // namespace bnet::learning
