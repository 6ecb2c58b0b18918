// What things cost. Every choice between two ways of doing a job goes by these.
//
// The unit is one multiplication of a plan, or about a nanosecond. Time is counted and never read
// from a clock, so a question always gets the same plan, and the same answer to the last bit.
#pragma once

#include <cstddef>

namespace bnet::costs {

constexpr double kStep = 30;         // starting a step
constexpr double kPlanning = 250;    // ordering and planning, for each factor
constexpr double kVectorised = 0.1;  // a multiplication that is done for many rows at once
constexpr double kFraction = 5000;   // a multiplication of fractions
constexpr double kThreads = 3e5;     // a job that is worth sharing between threads
constexpr double kLong = 1e8;        // a job that a user may want to watch, or stop
constexpr double kHopeless = 1e60;   // no order is followed past this

constexpr double kFractionBytes = 200;
constexpr std::size_t kSmallStep = 512;  // multiplications, up to which tiling does not pay

}  // namespace bnet::costs
