// A plan is plain data: numbered slots, each of which holds a table, and the steps that fill them.
// It has no table's values in it, and no state of the evidence.
#pragma once

#include "costs.h"
#include "planning/prune.h"

namespace bnet {

using SlotId = uint32_t;

constexpr SlotId kOne = 0;  // the slot of the number 1; the inputs come next, and then the steps

constexpr size_t kMostRows = 256;  // in one run

struct Range {
    uint32_t first = 0, count = 0;
};

struct Axis {
    Variable variable;
    uint32_t length;
    size_t stride;
};

// It is 0 if the variable is none of the axes.
size_t stride_in(Span<Axis> axes, Variable variable);

// One variable's way through two tables at once. A stride is 0 in a table that lacks the variable.
struct Loop {
    Variable variable;
    uint32_t length;
    size_t left, right;
};

struct Slot {
    Range axes;  // outermost first
    double size;
    bool varies;    // with the evidence
    size_t offset;  // in the arena, unless it is read straight from a table
};

// Where a slot's entries lie in a table that has more variables than the slot has.
struct View {
    Range loops;     // left: in the slot; right: in the table
    Range fixed;     // axes of the table, whose states add to its offset
    Range gathered;  // likewise, but with a state for each row
};

struct Input {
    Factor factor;
    View view;

    // Otherwise its slot is the table itself, at an offset.
    bool has_rows() const { return view.gathered.count > 0 || factor.source == Source::indicator; }
};

// How a large step's loops are grouped, outermost first: [outer] [rows] [lanes] [the rest].
// The rows are kept variables that the left operand lacks. The lanes go into vector registers.
struct Tiling {
    uint32_t outer = 0, rows = 0, lanes = 0;  // with no lanes, the step is not tiled
};

// result = the product of two slots, with some variables summed or maximised out.
struct Step {
    SlotId left, right;
    Range loops;  // the kept variables, in the result's order, and then the eliminated ones
    uint32_t kept;
    Tiling tiling;
    bool maximises;
    double size;  // of the product
};

struct Output {
    SlotId slot;
    Variable variable;  // that it is about; none for the first
    size_t size;
    View view;
    size_t row_stride;  // in the slot, if the view leaves the rows out
    size_t start;       // among the outputs of the whole question
};

struct Plan {
    std::vector<Slot> slots;
    std::vector<Input> inputs;
    std::vector<Step> steps;
    std::vector<Output> outputs;  // the first is P(joint, evidence)
    std::vector<Axis> axes;
    std::vector<Loop> loops;

    bnet_task task = BNET_POSTERIOR;
    Variables order;
    Variables sliced;  // the plan is run once for each combination of their states
    size_t rows = 0;

    double cost = 0;  // multiplications, in one run
    double time = 0;  // of one run
    double runs = 1;
    double arena = 0;                               // entries
    double work = 0, memory = 0;                    // as the limits count them
    double unsliced_work = 0, unsliced_memory = 0;  // to tell the user, if nothing fits
    bool feasible = false;

    SlotId first_step() const { return static_cast<SlotId>(1 + inputs.size()); }
    const Step& step(SlotId slot) const { return steps[slot - first_step()]; }
    Span<Axis> axes_in(Range range) const { return span(axes).part(range.first, range.count); }
    Span<Loop> loops_in(Range range) const { return span(loops).part(range.first, range.count); }
    Span<Axis> axes_of(SlotId slot) const { return axes_in(slots[slot].axes); }

    double time_of(SlotId slot) const {
        const Step& own = step(slot);
        return costs::step(own.size,
                           slots[own.left].size + slots[own.right].size + slots[slot].size);
    }

    // Whether a traceback reads a step's operands again.
    bool chooses(const Step& step) const {
        return step.kept < step.loops.count && (step.maximises || task == BNET_SAMPLE);
    }
};

// Calls visit(left offset, right offset) for each combination of the loops' states, last fastest.
template <class Visit>
void for_each_entry(Span<Loop> loops, Visit&& visit, size_t left = 0, size_t right = 0) {
    if (loops.size() == 0) return visit(left, right);
    const Loop loop = loops[0];
    for (size_t state = 0; state < loop.length; ++state, left += loop.left, right += loop.right) {
        if (loops.size() == 1) {
            visit(left, right);
        } else {
            for_each_entry(loops.part(1, loops.size() - 1), visit, left, right);
        }
    }
}

}  // namespace bnet
