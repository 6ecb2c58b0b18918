#include "planning/forward.h"

#include <algorithm>

namespace bnet {
namespace {

constexpr size_t kPartners =
    12;  // that are tried for a slot, or a large bucket would take square time

}  // namespace

SlotId Forward::eliminate(const Network& network, const Roles& roles, Span<Variable> order,
                          Builder& builder) {
    const Plan& plan = builder.plan();
    const auto last = static_cast<uint32_t>(order.size());  // the bucket of what is left
    grow(positions_, network.size() + 1);
    positions_[network.size()] = last;
    for (const Axis& axis : plan.axes) positions_[axis.variable] = last;
    for (uint32_t index = 0; index < last; ++index) positions_[order[index]] = index;
    first_.assign(last + 1, kOne);
    grow(next_, 2 * plan.slots.size() + last);
    for (SlotId slot = 1; slot < plan.first_step(); ++slot) place(plan, slot);

    for (uint32_t bucket = 0; bucket < last; ++bucket) {
        if (roles.has(order[bucket], Roles::maximised)) builder.start_maximising();
        if (first_[bucket] == kOne) continue;  // the variable went with an earlier one
        const SlotId product = multiply(bucket, builder);
        place(plan, builder.reducible(product) ? builder.merge(product, kOne) : product);
    }
    return first_[last] == kOne ? kOne : multiply(last, builder);
}

inline void Forward::place(const Plan& plan, SlotId slot) {
    size_t bucket = first_.size() - 1;
    for (const Axis& axis : plan.axes_of(slot)) {
        bucket = std::min<size_t>(bucket, positions_[axis.variable]);
    }
    next_[slot] = first_[bucket];
    first_[bucket] = slot;
}

// Takes the smallest slot with the partner that makes the smallest product, until one is left.
inline SlotId Forward::multiply(size_t bucket, Builder& builder) {
    members_.clear();
    for (SlotId slot = first_[bucket]; slot != kOne; slot = next_[slot]) members_.push_back(slot);
    if (members_.size() > kPartners) multiply_alike(builder);
    const std::vector<Slot>& slots = builder.plan().slots;
    const auto larger = [&](SlotId one, SlotId other) {
        return std::make_pair(slots[one].size, one) > std::make_pair(slots[other].size, other);
    };
    if (members_.size() > 2) std::sort(members_.begin(), members_.end(), larger);
    while (members_.size() > 2) {
        const SlotId smallest = members_.back();
        members_.pop_back();
        auto partner = members_.end();
        double least = kInfinity;
        for (size_t tried = 1; tried <= std::min(kPartners, members_.size()); ++tried) {
            const auto candidate = members_.end() - static_cast<std::ptrdiff_t>(tried);
            const double size = builder.union_size(smallest, *candidate);
            if (tried == 1 || size < least) {
                least = size;
                partner = candidate;
            }
        }
        const SlotId product = builder.merge(smallest, *partner);
        members_.erase(partner);
        members_.insert(std::lower_bound(members_.begin(), members_.end(), product, larger),
                        product);
    }
    return members_.size() == 2 ? builder.merge(members_[0], members_[1]) : members_[0];
}

// Slots with the same variables go together in a tree, not a chain: rounding then grows only with
// the logarithm of their number.
void Forward::multiply_alike(Builder& builder) {
    std::vector<std::pair<uint64_t, SlotId>> keyed;
    keyed.reserve(members_.size());
    for (const SlotId slot : members_) {
        uint64_t scope = 0;
        for (const Axis& axis : builder.plan().axes_of(slot)) scope += mix(axis.variable);
        keyed.emplace_back(scope, slot);
    }
    std::sort(keyed.begin(), keyed.end());
    members_.clear();
    for (size_t start = 0, end = 0; start < keyed.size(); start = end) {
        while (end < keyed.size() && keyed[end].first == keyed[start].first) ++end;
        for (size_t gap = 1; start + gap < end; gap *= 2) {
            for (size_t i = start; i + gap < end; i += 2 * gap) {
                keyed[i].second = builder.merge(keyed[i].second, keyed[i + gap].second);
            }
        }
        members_.push_back(keyed[start].second);
    }
}

}  // namespace bnet
