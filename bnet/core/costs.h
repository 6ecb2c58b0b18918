// What things cost. Every choice between two ways of doing a job goes by these.
//
// The unit is about a nanosecond. Time is counted and never read from a clock, so a question always
// gets the same plan, and the same answer to the last bit.
#pragma once

namespace bnet::costs {

constexpr double kStep = 30;        // starting a step
constexpr double kPlanning = 250;   // ordering and planning, for each factor
constexpr double kFraction = 5000;  // a multiplication of fractions
constexpr double kThreads = 3e5;    // a job that is worth sharing between threads
constexpr double kLong = 1e8;       // a job that a user may want to watch, or stop
constexpr double kHopeless = 1e60;  // no order is followed past this

constexpr double kFractionBytes = 200;
constexpr double kSmallStep = 512;  // multiplications, up to which tiling does not pay

// A step. A large one multiplies in vectors, and spends most of its time on the entries that it
// reads and writes, the more so if they are too many for the cache.
inline double step(double multiplications, double entries) {
    if (multiplications <= kSmallStep) return kStep + multiplications;
    return 8 * kStep + 0.06 * multiplications + entries * (entries < 1e5 ? 0.2 : 0.5);
}

constexpr double kEntry = 3;  // visiting one entry of a sparse equation

constexpr double kVisit = 1.2;    // counting one row into one table
constexpr double kCell = 4;       // scoring one cell of counts
constexpr double kProduct = 0.5;  // adding one product to a regression's sums

// Counting rows into all their tables at once, with so many vectors to a row.
inline double marking(double rows, double cells, double vectors) {
    return rows * (2 + 0.5 * vectors) + 8 * cells * vectors;
}

}  // namespace bnet::costs
