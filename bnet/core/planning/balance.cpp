#include "planning/balance.h"

#include <algorithm>

#include "costs.h"

namespace bnet {
namespace {

// By slot: how many weighted factors it is made from.
std::vector<size_t> weighted_leaves(const Plan& plan) {
    std::vector<size_t> leaves{0};
    for (const Input& input : plan.inputs) {
        leaves.push_back(input.factor.source == Source::weights ? 1 : 0);
    }
    for (const Step& step : plan.steps) leaves.push_back(leaves[step.left] + leaves[step.right]);
    return leaves;
}

class Balancer {
public:
    Balancer(const Plan& original, Builder& builder)
        : original_(original), builder_(builder), leaves_(weighted_leaves(original)) {
        // What no change reaches stays as it is.
        for (SlotId slot = 0; slot < original.slots.size(); ++slot) {
            const bool copied = slot >= original.first_step() && leaves_[slot] == 0;
            const Step* step = copied ? &original.step(slot) : nullptr;
            copies_.push_back(copied ? builder.merge(copies_[step->left], copies_[step->right])
                                     : slot);
        }
    }

    SlotId rebuild(SlotId top) {
        std::vector<SlotId> branches;
        std::vector<size_t> sums{0};  // of the weights of the branches before each
        const auto add = [&](SlotId slot, SlotId rebuilt) {
            branches.push_back(rebuilt);
            sums.push_back(sums.back() + leaves_[slot] + 1);
        };
        while (top >= original_.first_step() && leaves_[top] > 0) {
            SlotId heavy = original_.step(top).left, light = original_.step(top).right;
            if (leaves_[heavy] < leaves_[light]) std::swap(heavy, light);
            if (light != kOne) add(light, rebuild(light));
            top = heavy;
        }
        add(top, copies_[top]);
        return product(span(branches), sums.data());
    }

private:
    SlotId product(Span<SlotId> branches, const size_t* sums) {
        const size_t count = branches.size();
        if (count == 1) return branches[0];
        const size_t half = (sums[0] + sums[count]) / 2;
        const size_t split = std::lower_bound(sums + 1, sums + count - 1, half) - sums;
        const SlotId upper = product(branches.part(0, split), sums);
        return builder_.merge(upper, product(branches.part(split, count - split), sums + split));
    }

    const Plan& original_;
    Builder& builder_;
    const std::vector<size_t> leaves_;
    std::vector<SlotId> copies_;
};

}  // namespace

double revision_cost(const Plan& plan) {
    const std::vector<size_t> leaves = weighted_leaves(plan);
    double cost = 0;
    for (SlotId slot = plan.first_step(); slot < plan.slots.size(); ++slot) {
        cost += static_cast<double>(1 + leaves[slot]) * plan.time_of(slot);
    }
    return cost;
}

SlotId balance(const Plan& original, Builder& builder) {
    const SlotId answer = Balancer(original, builder).rebuild(original.outputs[0].slot);
    return builder.reducible(answer) ? builder.merge(answer, kOne) : answer;
}

}  // namespace bnet
