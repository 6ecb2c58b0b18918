#include "planning/backward.h"

namespace bnet {

void Backward::differentiate(const Network& network, const Question& question, SlotId answer,
                             Builder& builder) {
    const Plan& plan = builder.plan();
    const bool gradient = question.wants_gradient();
    grow(holders_, network.size() + 1);
    grow(prices_, network.size() + 1);
    wanted_.clear();
    if (gradient) want_gradient(question, plan);
    want_marginals(gradient ? question.marginals : question.each, answer, plan);

    const auto count = static_cast<SlotId>(plan.slots.size());
    first_.assign(count, kNone);
    needed_.assign(count, 0);
    adjoints_.assign(count, kOne);
    for (uint32_t index = 0; index < wanted_.size(); ++index) {
        const SlotId slot = wanted_[index].slot;
        wanted_[index].next = first_[slot];
        first_[slot] = index;
        needed_[slot] = slot != kOne ? 1 : 0;
    }
    for (SlotId slot = plan.first_step(); slot < count; ++slot) {
        needed_[slot] |= needed_[plan.step(slot).left] | needed_[plan.step(slot).right];
    }

    // An adjoint is used as soon as it is made, so that it can soon be let go.
    const auto use = [&](SlotId slot) {
        for (uint32_t index = first_[slot]; index != kNone; index = wanted_[index].next) {
            Wanted& wanted = wanted_[index];
            const SlotId adjoint = adjoints_[slot];
            wanted.slot = wanted.is_marginal ? builder.project(slot, adjoint, {&wanted.variable, 1})
                                             : adjoint;
        }
    };
    const auto derive = [&](SlotId slot, SlotId sibling, SlotId parent) {
        if (needed_[slot] == 0) return;
        axes_.clear();
        for (const Axis& axis : plan.axes_of(slot)) axes_.push_back(axis.variable);
        adjoints_[slot] = builder.project(adjoints_[parent], sibling, span(axes_));
        use(slot);
    };
    use(answer);
    for (SlotId slot = count; slot-- > plan.first_step();) {
        const Step step = plan.step(slot);
        derive(step.left, step.right, slot);
        derive(step.right, step.left, slot);
    }
    for (const Wanted& wanted : wanted_) {
        output_axes(network, question, wanted.variable, axes_);
        builder.output(wanted.slot, wanted.variable, span(axes_));
    }
}

// Each comes from the cheapest slot that holds its variable, or from the answer if none does.
void Backward::want_marginals(const Variables& variables, SlotId answer, const Plan& plan) {
    for (const Variable variable : variables) {
        holders_[variable] = answer;
        prices_[variable] = kInfinity;
    }
    for (const Step& step : plan.steps) {
        for (const SlotId slot : {step.left, step.right}) {
            // A step's result most likely needs its adjoint anyway, and an input does not.
            const double price = plan.slots[slot].size + (slot < plan.first_step() ? step.size : 0);
            for (const Axis& axis : plan.axes_of(slot)) {
                if (price >= prices_[axis.variable]) continue;
                prices_[axis.variable] = price;
                holders_[axis.variable] = slot;
            }
        }
    }
    for (const Variable variable : variables) {
        wanted_.push_back({variable, holders_[variable], 0, true});
    }
}

void Backward::want_gradient(const Question& question, const Plan& plan) {
    for (const Variable variable : question.each) holders_[variable] = kOne;
    for (SlotId slot = 1; slot < plan.first_step(); ++slot) {
        const Factor factor = plan.inputs[slot - 1].factor;
        if (factor.source != Source::table) continue;
        holders_[factor.variable] = slot;
        if (question.task == BNET_COUNTS) wanted_.push_back({factor.variable, slot, 0});
    }
    for (const Variable variable : question.each) {
        require(holders_[variable] != kOne);
        wanted_.push_back({variable, holders_[variable], 0});
    }
}

}  // namespace bnet
