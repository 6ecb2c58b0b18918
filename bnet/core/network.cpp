#include "network.h"

#include <algorithm>

namespace bnet {

Network::Network(int32_t variables, const int32_t* states, const int32_t* parent_counts,
                 const int32_t* parents, const double* const* tables, bool is_lossy,
                 const bnet_limits& its_limits)
    : lossy(is_lossy),
      limits(its_limits),
      states_(states, states + variables),
      first_{0},
      starts_{0},
      tables_(tables, tables + variables),
      zeros_(variables) {
    require(limits.threads > 0 && limits.memory > 0 && limits.work > 0);
    members_.reserve(3 * states_.size());
    first_.reserve(states_.size() + 1);
    starts_.reserve(states_.size() + 1);
    for (Variable variable = 0; variable < variables; ++variable) {
        size_t size = 1;
        const auto add = [&](Variable member) {
            require(member >= 0 && member < variables && states[member] > 0);
            require(!__builtin_mul_overflow(size, states_[member], &size));
            if (states[member] > 1) members_.push_back(member);
        };
        for (int32_t count = 0; count < parent_counts[variable]; ++count) add(*parents++);
        add(variable);
        first_.push_back(members_.size());
        starts_.push_back(starts_.back() + size);
    }
}

const double* const* Network::logs() const {
    if (const double* const* tables = logs_) return tables;
    throw Failure(BNET_NEEDS_LOGS);
}

bool Network::positive(Variable variable) const {
    Zeros known = zeros_[variable].load(std::memory_order_relaxed);
    if (known == Zeros::unknown) {
        const double* end = table(variable) + entries(variable);
        known = std::find(table(variable), end, 0.0) == end ? Zeros::none : Zeros::some;
        zeros_[variable].store(known, std::memory_order_relaxed);
    }
    return known == Zeros::none;
}

}  // namespace bnet
