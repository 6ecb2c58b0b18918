// Writing a plan down: its inputs, steps and outputs, with the strides of each.
#pragma once

#include "planning/plan.h"

namespace bnet {

class Builder {
public:
    // Starts a plan over, with an input for each factor. A draft is only for its costs.
    void start(const Network& network, const Roles& roles, Span<Factor> factors, Plan& plan,
               bool draft = false);

    // A step of the forward pass. It eliminates the variables that no other unused slot holds,
    // unless they are kept. Those to be maximised wait for `start_maximising`.
    SlotId merge(SlotId left, SlotId right);
    void start_maximising() { maximising_ = true; }

    // Whether `merge(slot, kOne)` would eliminate anything.
    bool reducible(SlotId slot) const;

    // A slot for the product of two others, summed down to these variables and the kept ones.
    SlotId project(SlotId left, SlotId right, Span<Variable> onto);

    // Makes a slot an output, with these axes.
    void output(SlotId slot, Variable variable, Span<Variable> axes);

    double union_size(SlotId one, SlotId other) const;
    const Plan& plan() const { return *plan_; }

private:
    uint32_t length(Variable variable) const;
    bool eliminable(Variable variable) const;
    void add_input(Factor factor);
    View view(Span<Variable> axes, Span<Axis> slot_axes);
    void pair_axes(SlotId left, SlotId right);
    template <class Keeps>
    SlotId add_step(SlotId left, SlotId right, Keeps keeps);
    SlotId add_dense_slot(Span<Loop> loops, bool varies);

    const Network* network_ = nullptr;
    const Roles* roles_ = nullptr;
    Plan* plan_ = nullptr;
    bool draft_ = false, maximising_ = false;
    std::vector<uint32_t> holders_;  // by variable: how many unused slots have it
    std::vector<Loop> paired_, eliminated_;
    std::vector<Axis> slot_axes_;
};

}  // namespace bnet
