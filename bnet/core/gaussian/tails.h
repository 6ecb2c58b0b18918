// Probabilities under the standard normal, which keep their digits however far out they are.
// numpy has none, and scipy takes longer to import than most questions take to answer.
#pragma once

#include <cmath>

#include "basics.h"

namespace bnet::gaussian {

constexpr double kLogTwoPi = 1.8378770664093453;
constexpr double kRootHalf = 0.7071067811865476;
constexpr double kFarTail = 35;  // in sds. The tail underflows a little past this.

inline double log_density(double error, double variance) {
    return -0.5 * (kLogTwoPi + std::log(variance) + error * error / variance);
}

// The logarithm of the probability above z.
inline double log_tail(double z) {
    if (z < kFarTail) return std::log(0.5 * std::erfc(kRootHalf * z));
    double fraction = z;  // Laplace's continued fraction, of which 8 levels give every digit here
    for (int level = 8; level > 0; --level) fraction = z + level / fraction;
    return -0.5 * (z * z + kLogTwoPi) - std::log(fraction);
}

inline double log_mass(double low, double high) {
    if (std::isnan(low) || std::isnan(high)) return low + high;
    if (low >= high) return -kInfinity;
    if (low + high < 0) return log_mass(-high, -low);
    if (low < 1) return std::log(0.5 * (std::erf(kRootHalf * high) - std::erf(kRootHalf * low)));
    if (high < kFarTail) {
        return std::log(0.5 * (std::erfc(kRootHalf * low) - std::erfc(kRootHalf * high)));
    }
    const double tail = log_tail(low);
    return tail > -kInfinity ? tail + std::log(-std::expm1(log_tail(high) - tail)) : tail;
}

}  // namespace bnet::gaussian
