#include "chains/program.h"

#include <algorithm>

#include "planning/tiling.h"

namespace bnet {
namespace {

constexpr double kMostListed = 16384;  // multiplications, past which tiles repay their setting up

}  // namespace

Program::Program(const Job& job, const Plan& plan, const bnet_column* columns, bool in_logs)
    : job_(job), plan_(plan), columns_(columns), in_logs_(in_logs), unit_(in_logs ? 0 : 1) {
    double* const arena = arena_.reserve(plan.arena);
    values_.assign(plan.slots.size(), &unit_);
    wanted_.assign(plan.slots.size(), 0);
    none_ = add_slot();
    for (SlotId slot = 1; slot < plan.first_step(); ++slot) {
        const Input& input = plan.inputs[slot - 1];
        const Variable variable = input.factor.variable;
        const double* table = in_logs ? job.network.logs()[variable] : job.network.table(variable);
        values_[slot] = const_cast<double*>(table);  // which is only ever read
        sources_.push_back({slot, values_[slot], address_of(input.view)});
    }
    for (SlotId slot = plan.first_step(); slot < plan.slots.size(); ++slot) {
        // The next step reads a small result sooner if it does not straddle two cache lines.
        const double size = plan.slots[slot].size;
        const bool is_small = size <= costs::kSmallStep;
        values_[slot] =
            is_small ? aligned_.emplace_back().reserve(size) : arena + plan.slots[slot].offset;
        add_operation(slot);
    }
}

void Program::add_operation(SlotId result) {
    const Step& step = plan_.step(result);
    Operation operation{step.left, step.right, result, nullptr, {}, none_};
    if (step.tiling.lanes > 0 && step.size > kMostListed) {
        operation.tiled = &step;
        return operations_.push_back(std::move(operation));
    }
    const Span<Loop> planned = plan_.loops_in(step.loops);
    std::vector<Loop> loops(planned.begin(), planned.end());
    if (step.kept > 0) {
        operation.left = transposed(step.left, loops, step.kept, &Loop::left);
        operation.right = transposed(step.right, loops, step.kept, &Loop::right);
        if (loops[step.kept - 1].left == 0) {  // only the right operand can be broadcast
            std::swap(operation.left, operation.right);
            for (Loop& loop : loops) std::swap(loop.left, loop.right);
        }
    }
    const bool is_product = step.kept == loops.size() && step.size <= costs::kSmallStep &&
                            access(span(loops), &Loop::left) == Access::contiguous &&
                            access(span(loops), &Loop::right) == Access::contiguous;
    if (is_product && (fuse(operation.left, operation.right, result) ||
                       fuse(operation.right, operation.left, result))) {
        return;
    }
    const Semiring semiring = semiring_of(step.maximises, step.kept < loops.size(), in_logs_);
    for (const Listing& listing : list_step(job_.network, span(loops), step.kept, semiring)) {
        operations_.push_back({operation.left, operation.right, result, nullptr, listing, none_});
    }
}

// If the last step made `total`, has it multiply that by the factor too, which saves a round trip
// through memory. The step stays as well, and is dropped later unless something else reads it.
bool Program::fuse(SlotId total, SlotId factor, SlotId result) {
    const size_t end = operations_.size();
    for (size_t index = 0; index < end && total + 1 == result; ++index) {
        Operation fused = operations_[index];
        if (fused.result != total || fused.tiled != nullptr || fused.factor != none_) continue;
        fused.factor = factor;
        fused.result = result;
        operations_.push_back(fused);
    }
    return operations_.size() > end;
}

// If a slot is a table, returns one for a copy whose last axis is that of the last kept loop, and
// changes the strides on that side of the loops to suit.
SlotId Program::transposed(SlotId slot, std::vector<Loop>& loops, size_t kept,
                           size_t Loop::* side) {
    const size_t length = loops[kept - 1].length, stride = loops[kept - 1].*side;
    if (slot == kOne || slot >= plan_.first_step() || stride <= 1) return slot;
    const Variable variable = plan_.inputs[slot - 1].factor.variable;
    const size_t size = job_.network.entries(variable);
    const bool is_message = variable >= job_.network.size() - 2;
    if (is_message || size > kMostTransposed) return slot;

    Source source = sources_[slot - 1];
    std::vector<double>& copy = copies_.emplace_back(size);
    for (size_t block = 0; block < size; block += length * stride) {
        for (size_t state = 0; state < length; ++state) {
            for (size_t inner = 0; inner < stride; ++inner) {
                copy[block + inner * length + state] = source.table[block + state * stride + inner];
            }
        }
    }
    const auto move = [&](size_t& own) {
        if (own <= stride) own = own < stride ? own * length : 1;
    };
    for (Loop& loop : loops) move(loop.*side);
    for (Address::Term& term : source.address.terms) move(term.stride);
    source.slot = add_slot();
    source.table = values_[source.slot] = copy.data();
    wanted_[source.slot] = 0;
    sources_.push_back(source);
    return source.slot;
}

void Program::run_tiled(const Operation& operation) {
    contractor_.contract(
        job_, plan_, *operation.tiled, in_logs_,
        {values_[operation.left], values_[operation.right], values_[operation.result]});
}

Address Program::address_of(const View& view) const {
    Address address;
    for (const Axis& axis : plan_.axes_in(view.fixed)) {
        address.terms.push_back({columns_[axis.variable], axis.stride});
    }
    return address;
}

SlotId Program::add_slot() {
    values_.push_back(nullptr);
    wanted_.push_back(1);
    return static_cast<SlotId>(values_.size() - 1);
}

SlotId Program::input(Variable variable) {
    for (SlotId slot = 1; slot < plan_.first_step(); ++slot) {
        if (plan_.inputs[slot - 1].factor.variable == variable) return slot;
    }
    return add_slot();
}

SlotId Program::output(size_t index, Span<Variable> axes) {
    const SlotId slot = plan_.outputs[index].slot;
    const Span<Axis> own = plan_.axes_of(slot);
    const auto is_same = [](Variable variable, const Axis& axis) {
        return axis.variable == variable;
    };
    if (slot >= plan_.first_step() && wanted_[slot] == 0 &&
        std::equal(axes.begin(), axes.end(), own.begin(), own.end(), is_same)) {
        wanted_[slot] = 1;
        return slot;  // its own step can write it in place
    }
    std::vector<Loop> loops;
    for (const Variable variable : axes) {
        const auto length = static_cast<uint32_t>(job_.network.states(variable));
        loops.push_back({variable, length, stride_in(own, variable), 0});
    }
    for (const Axis& axis : own) {
        if (std::find(axes.begin(), axes.end(), axis.variable) != axes.end()) continue;
        loops.push_back({axis.variable, axis.length, axis.stride, 0});
    }
    return add_total(slot, kOne, span(loops), axes.size());
}

SlotId Program::product(SlotId left, SlotId right, Variable message, Variable axis) {
    std::vector<Loop> loops;
    size_t stride = job_.network.entries(message);
    for (const Variable variable : job_.network.family(message)) {
        const auto length = static_cast<uint32_t>(job_.network.states(variable));
        stride /= length;
        loops.insert(variable == axis ? loops.begin() : loops.end(),
                     {variable, length, stride, stride});
    }
    return add_total(left, right, span(loops), 1);
}

SlotId Program::add_total(SlotId left, SlotId right, Span<Loop> loops, size_t kept) {
    const Semiring semiring = semiring_of(false, kept < loops.size(), in_logs_);
    const SlotId result = add_slot();
    for (const Listing& listing : list_step(job_.network, loops, kept, semiring)) {
        operations_.push_back({left, right, result, nullptr, listing, none_});
    }
    return result;
}

// A derivative is summed in the order in which its slot has it, since then that is one plain loop.
void Program::want_gradient(size_t first) {
    for (size_t index = first; index < plan_.outputs.size(); ++index) {
        const Output& wanted = plan_.outputs[index];
        const Span<Axis> own = plan_.axes_of(wanted.slot);
        const Span<Loop> loops = plan_.loops_in(wanted.view.loops);
        Variables axes;
        for (const Axis& axis : own) axes.push_back(axis.variable);
        Derivative& each = derivatives_.emplace_back();
        each.slot = output(index, span(axes));
        each.variable = wanted.variable;
        each.loops.assign(loops.begin(), loops.end());
        size_t size = 1;
        for (size_t axis = own.size(); axis-- > 0; size *= own[axis].length) {
            for (Loop& loop : each.loops) {
                if (loop.variable == own[axis].variable) loop.left = size;
            }
        }
        each.values.resize(size);
        point(each.slot, each.values.data());
        for (const Axis& axis : plan_.axes_in(wanted.view.fixed)) {
            each.address.terms.push_back({columns_[axis.variable], size});
            each.loops.push_back({axis.variable, axis.length, size, axis.stride});
            size *= axis.length;
        }
        each.sums.resize(size);
    }
}

void Program::want_choices() {
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
        if (!plan_.chooses(*step)) continue;
        wanted_[step->left] = wanted_[step->right] = 1;
        const Span<Loop> loops = plan_.loops_in(step->loops);
        const Span<Loop> chosen = loops.part(step->kept, loops.size() - step->kept);
        Choice choice{step->left, step->right, {}, {}, chosen, offsets_of(chosen)};
        for (const Loop& loop : loops.part(0, step->kept)) {
            const bnet_column& column = columns_[loop.variable];
            if (loop.left != 0) choice.left_address.terms.push_back({column, loop.left});
            if (loop.right != 0) choice.right_address.terms.push_back({column, loop.right});
        }
        choices_.push_back(std::move(choice));
    }
}

void Program::finish() {
    for (auto each = operations_.rbegin(); each != operations_.rend(); ++each) {
        if (wanted_[each->result] != 0) {
            wanted_[each->left] = wanted_[each->right] = wanted_[each->factor] = 1;
        }
    }
    const auto drop = [](auto& items, auto is_unwanted) {
        items.erase(std::remove_if(items.begin(), items.end(), is_unwanted), items.end());
    };
    drop(operations_, [&](const Operation& each) { return wanted_[each.result] == 0; });
    drop(sources_,
         [&](const Source& each) { return wanted_[each.slot] == 0 || each.address.terms.empty(); });
}

void Program::collect_gradient(const size_t* starts, double* gradient) const {
    for (const Derivative& each : derivatives_) {
        double* const table = gradient + starts[each.variable];
        for_each_entry(span(each.loops),
                       [&](size_t from, size_t to) { table[to] += each.sums[from]; });
    }
}

}  // namespace bnet
