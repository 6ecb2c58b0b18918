#include "planning/builder.h"

#include <algorithm>

#include "costs.h"
#include "planning/tiling.h"

namespace bnet {
namespace {

constexpr double kMostEntries =
    0x1p62;  // a larger slot is planned, to tell its cost, and never run

template <class Item>
uint32_t end_of(const std::vector<Item>& items) {
    return static_cast<uint32_t>(items.size());
}

// Scopes are short, so a scan is quicker than an index.
template <class Items>
auto find_variable(Items& items, Variable variable) {
    auto item = items.begin();
    while (item != items.end() && item->variable != variable) ++item;
    return item;
}

}  // namespace

size_t stride_in(Span<Axis> axes, Variable variable) {
    const Axis* found = find_variable(axes, variable);
    return found == axes.end() ? 0 : found->stride;
}

void Builder::start(const Network& network, const Roles& roles, Span<Factor> factors, Plan& plan,
                    bool draft) {
    network_ = &network;
    roles_ = &roles;
    plan_ = &plan;
    draft_ = draft;
    maximising_ = false;
    plan.slots.assign(1, {{}, 1, false, 0});
    plan.inputs.clear();
    plan.steps.clear();
    plan.outputs.clear();
    plan.axes.clear();
    plan.loops.clear();
    plan.cost = plan.time = 0;
    grow(holders_, network.size() + 1);
    for (const Factor factor : factors) {
        for (const Variable variable : scope_of(network, factor)) holders_[variable] = 0;
    }
    for (const Factor factor : factors) add_input(factor);
}

inline uint32_t Builder::length(Variable variable) const {
    const bool is_row = variable == network_->size();
    return static_cast<uint32_t>(is_row ? plan_->rows : network_->states(variable));
}

inline void Builder::add_input(Factor factor) {
    Plan& plan = *plan_;
    Input input{factor, view(scope_of(*network_, factor), {})};
    const Span<Loop> loops = plan.loops_in(input.view.loops);
    for (const Loop& loop : loops) ++holders_[loop.variable];
    if (input.has_rows()) {
        paired_.assign(loops.begin(), loops.end());
        append(paired_, {network_->size(), length(network_->size()), 0, 0});
        const Span<Axis> dense = plan.axes_of(add_dense_slot(span(paired_), true));
        for (size_t i = 0; i < loops.size(); ++i) {
            plan.loops[input.view.loops.first + i].left = dense[i].stride;
        }
    } else {
        const bool varies = input.view.fixed.count > 0 || factor.source != Source::table;
        Slot slot{{end_of(plan.axes), input.view.loops.count}, 1, varies, 0};
        for (const Loop& loop : loops) {
            append(plan.axes, {loop.variable, loop.length, loop.right});
            slot.size *= loop.length;
        }
        append(plan.slots, slot);
    }
    append(plan.inputs, input);
}

// Of a dense table with these axes. A variable that is named twice runs along the diagonal.
inline View Builder::view(Span<Variable> axes, Span<Axis> slot_axes) {
    Plan& plan = *plan_;
    View view{{end_of(plan.loops), 0}, {end_of(plan.axes), 0}, {}};
    size_t stride = 1;
    for (size_t i = axes.size(); i-- > 0;) {
        const Variable variable = axes[i];
        const Axis axis{variable, length(variable), stride};
        stride *= axis.length;
        if (roles_->has(variable, Roles::fixed)) {
            plan.axes.insert(plan.axes.begin() + view.fixed.first + view.fixed.count++, axis);
        } else if (roles_->has(variable, Roles::gathered)) {
            append(plan.axes, axis);
            ++view.gathered.count;
        } else {
            auto loop = plan.loops.begin() + view.loops.first;
            while (loop != plan.loops.end() && loop->variable != variable) ++loop;
            if (loop != plan.loops.end()) {
                loop->right += axis.stride;
            } else {
                append(plan.loops,
                       {variable, axis.length, stride_in(slot_axes, variable), axis.stride});
                ++view.loops.count;
            }
        }
    }
    std::reverse(plan.loops.begin() + view.loops.first, plan.loops.end());
    view.gathered.first = view.fixed.first + view.fixed.count;
    return view;
}

void Builder::output(SlotId slot, Variable variable, Span<Variable> axes) {
    const Span<Axis> own = plan_->axes_of(slot);
    slot_axes_.assign(own.begin(), own.end());  // a copy, as the view adds to the plan's axes
    size_t size = 1;
    for (const Variable axis : axes) size *= length(axis);
    const size_t row_stride = stride_in(own, network_->size());
    append(plan_->outputs, {slot, variable, size, view(axes, span(slot_axes_)), row_stride, 0});
}

inline SlotId Builder::add_dense_slot(Span<Loop> loops, bool varies) {
    Plan& plan = *plan_;
    Slot slot{{end_of(plan.axes), static_cast<uint32_t>(loops.size())}, 1, varies, 0};
    for (const Loop& loop : loops) append(plan.axes, {loop.variable, loop.length, 0});
    size_t stride = 1;
    for (size_t i = loops.size(); i-- > 0;) {
        plan.axes[slot.axes.first + i].stride = stride;
        slot.size *= loops[i].length;
        if (slot.size < kMostEntries) stride *= loops[i].length;
    }
    append(plan.slots, slot);
    return end_of(plan.slots) - 1;
}

// The right operand's own variables go first, so that the result ends as the left one does.
inline void Builder::pair_axes(SlotId left, SlotId right) {
    const Span<Axis> lefts = plan_->axes_of(left), rights = plan_->axes_of(right);
    paired_.clear();
    for (const Axis& axis : rights) {
        if (find_variable(lefts, axis.variable) == lefts.end()) {
            append(paired_, {axis.variable, axis.length, 0, axis.stride});
        }
    }
    for (const Axis& axis : lefts) {
        append(paired_,
               {axis.variable, axis.length, axis.stride, stride_in(rights, axis.variable)});
    }
}

template <class Keeps>
SlotId Builder::add_step(SlotId left, SlotId right, Keeps keeps) {
    Plan& plan = *plan_;
    // The left operand is the one with rows, or else the larger.
    const auto rank = [&](SlotId slot) {
        const bool has_rows = plan.rows > 0 && stride_in(plan.axes_of(slot), network_->size()) != 0;
        return std::make_pair(has_rows, plan.slots[slot].size);
    };
    if (rank(left) < rank(right)) std::swap(left, right);
    pair_axes(left, right);

    Step step{left, right, {end_of(plan.loops), end_of(paired_)}, 0, {}, maximising_, 1};
    eliminated_.clear();
    for (const Loop& loop : paired_) {
        (keeps(loop) ? plan.loops : eliminated_).push_back(loop);
        step.size *= loop.length;
    }
    step.kept = end_of(plan.loops) - step.loops.first;
    for (const Loop& loop : eliminated_) append(plan.loops, loop);
    const bool eager = network_->forces(BNET_AS_IF_LARGE) || plan.rows > 0;
    if (step.size > (eager ? 16 : costs::kSmallStep) && !draft_) {
        tile(step, plan.loops.data() + step.loops.first, network_->size());
    }

    append(plan.steps, step);
    plan.cost += step.size;
    const bool varies = plan.slots[left].varies || plan.slots[right].varies;
    const SlotId result = add_dense_slot(plan.loops_in({step.loops.first, step.kept}), varies);
    plan.time += plan.time_of(result);
    return result;
}

inline bool Builder::eliminable(Variable variable) const {
    const int waits = maximising_ ? Roles::kept : Roles::kept | Roles::maximised;
    return holders_[variable] == 1 && !roles_->has(variable, waits);
}

bool Builder::reducible(SlotId slot) const {
    const Span<Axis> axes = plan_->axes_of(slot);
    return std::any_of(axes.begin(), axes.end(),
                       [&](const Axis& axis) { return eliminable(axis.variable); });
}

SlotId Builder::merge(SlotId left, SlotId right) {
    return add_step(left, right, [&](const Loop& loop) {
        if (loop.left != 0 && loop.right != 0) --holders_[loop.variable];
        return !eliminable(loop.variable);
    });
}

SlotId Builder::project(SlotId left, SlotId right, Span<Variable> onto) {
    const auto keeps = [&](const auto& axis) {
        return roles_->has(axis.variable, Roles::kept) ||
               std::find(onto.begin(), onto.end(), axis.variable) != onto.end();
    };
    if (left == kOne) std::swap(left, right);
    const Span<Axis> axes = plan_->axes_of(left);
    if (right == kOne && std::all_of(axes.begin(), axes.end(), keeps)) return left;
    return add_step(left, right, keeps);
}

double Builder::union_size(SlotId one, SlotId other) const {
    const Span<Axis> axes = plan_->axes_of(one);
    double size = plan_->slots[one].size;
    for (const Axis& axis : plan_->axes_of(other)) {
        if (find_variable(axes, axis.variable) == axes.end()) size *= axis.length;
    }
    return size;
}

}  // namespace bnet
