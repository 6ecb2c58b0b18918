// The forward pass: bucket elimination (Dechter, 1996), in which a factor waits with the first of
// its variables to go. Slots are multiplied two at a time, so the steps form a binary tree.
#pragma once

#include "planning/builder.h"

namespace bnet {

class Forward {
public:
    // Returns the slot of the answer.
    SlotId eliminate(const Network& network, const Roles& roles, Span<Variable> order,
                     Builder& builder);

private:
    void place(const Plan& plan, SlotId slot);
    SlotId multiply(size_t bucket, Builder& builder);
    void multiply_alike(Builder& builder);

    std::vector<uint32_t> positions_;  // by variable
    std::vector<SlotId> first_;        // by bucket
    std::vector<SlotId> next_;         // by slot: the next in its bucket
    std::vector<SlotId> members_;
};

}  // namespace bnet
