// The plan of one step in time, made ready to run at every step.
//
// In a small table, finding each entry's offset takes longer than the arithmetic does. So all the
// offsets are worked out beforehand, and a run only points the inputs at that step's evidence.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "chains/listing.h"
#include "running/contract.h"

namespace bnet {

// Where a step is. It has the index into each kind of column, by bnet_slice.
using Position = std::array<size_t, 3>;

// An offset into a table, which depends on the states that some variables have at a step.
struct Address {
    struct Term {
        bnet_column column;
        size_t stride;
    };

    size_t at(const Position& position) const {
        size_t offset = 0;
        for (const auto& [column, stride] : terms) {
            const size_t row = position[column.slice];
            offset +=
                stride * (column.bytes == 1 ? static_cast<const uint8_t*>(column.states)[row]
                                            : static_cast<const uint32_t*>(column.states)[row]);
        }
        return offset;
    }

    std::vector<Term> terms;
};

// The entries of the largest table that is copied, so that a step can read it in vectors.
constexpr size_t kMostTransposed = 65536;

class Program {
public:
    Program(const Job& job, const Plan& plan, const bnet_column* columns, bool in_logs);

    // Setting up. A run does only the work that these ask for.

    // The slot that holds a variable's table, or a spare one if the plan does not read it.
    SlotId input(Variable variable);
    // A slot for an output, summed down to these axes and laid out in their order.
    SlotId output(size_t index, Span<Variable> axes);
    // A slot for the product of two messages that have the axes of this variable's table, summed
    // down to one of those.
    SlotId product(SlotId left, SlotId right, Variable message, Variable axis);
    // Makes a run ready for `add_gradient`, of the outputs from `first` on.
    void want_gradient(size_t first);
    // Makes a run ready for `choose`.
    void want_choices();
    void finish();

    // Running.

    void point(SlotId slot, double* values) { values_[slot] = values; }

    BNET_INLINE void run(const Position& position) {
        for (const Source& source : sources_) {
            values_[source.slot] = source.table + source.address.at(position);
        }
        for (const Operation& each : operations_) {
            if (each.tiled == nullptr) {
                each.listing.kernel(each.listing.strips, values_[each.left], values_[each.right],
                                    values_[each.factor], values_[each.result]);
            } else {
                run_tiled(each);
            }
        }
    }

    // Adds the derivatives, times the weight and divided by the total, to those of earlier steps.
    BNET_INLINE void add_gradient(const Position& position, double weight, double total);
    // Adds those of all the steps to an array, in which each variable's table has its start.
    void collect_gradient(const size_t* starts, double* gradient) const;

    // Writes the best states of the variables that this step maximises over, to their columns.
    // The columns must have the states of the variables that it keeps.
    BNET_INLINE void choose(const Position& position) const;

private:
    struct Source {
        SlotId slot;
        double* table;
        Address address;
    };
    struct Operation {
        SlotId left, right, result;
        const Step* tiled;  // null if it is listed
        Listing listing;
        SlotId factor;  // that multiplies the result, or `none_`
    };
    struct Derivative {
        SlotId slot;
        Variable variable;
        std::vector<double> values;  // of the slot
        std::vector<double> sums;    // of those, for each combination of the fixed variables
        Address address;             // in the sums
        std::vector<Loop> loops;     // left: in the sums; right: in the table
    };
    struct Choice {
        SlotId left, right;
        Address left_address, right_address;
        Span<Loop> chosen;
        std::vector<Offsets> options;  // for each combination of the chosen variables' states
    };

    Address address_of(const View& view) const;
    SlotId add_slot();
    void add_operation(SlotId result);
    SlotId add_total(SlotId left, SlotId right, Span<Loop> loops, size_t kept);
    bool fuse(SlotId total, SlotId factor, SlotId result);
    SlotId transposed(SlotId slot, std::vector<Loop>& loops, size_t kept, size_t Loop::* side);
    void run_tiled(const Operation& operation);

    Job job_;
    const Plan& plan_;
    const bnet_column* columns_;
    bool in_logs_;
    double unit_;
    SlotId none_;  // a slot that points nowhere
    Buffer arena_;
    std::vector<Buffer> aligned_;              // for the small slots
    std::vector<double*> values_;              // by slot
    std::vector<uint8_t> wanted_;              // by slot
    std::vector<std::vector<double>> copies_;  // of the tables that are transposed
    std::vector<Source> sources_;
    std::vector<Operation> operations_;
    std::vector<Derivative> derivatives_;
    std::vector<Choice> choices_;
    Contractor contractor_;
};

// Writes the states that an entry of a table stands for, to the columns of the loops' variables.
inline void write_states(Span<Loop> loops, size_t entry, const bnet_column* columns,
                         const Position& position) {
    for (size_t index = loops.size(); index-- > 0;) {
        const bnet_column& column = columns[loops[index].variable];
        size_t state = entry;
        if (index > 0) {  // which spares the usual single loop a division
            state = entry % loops[index].length;
            entry /= loops[index].length;
        }
        const size_t row = position[column.slice];
        if (column.bytes == 1) {
            static_cast<uint8_t*>(column.states)[row] = static_cast<uint8_t>(state);
        } else {
            static_cast<uint32_t*>(column.states)[row] = static_cast<uint32_t>(state);
        }
    }
}

BNET_INLINE void Program::add_gradient(const Position& position, double weight, double total) {
    const double scale = in_logs_ ? weight : weight / total;
    for (Derivative& each : derivatives_) {
        double* __restrict sum = each.sums.data() + each.address.at(position);
        for (const double value : each.values) {
            *sum++ += scale * (in_logs_ ? std::exp(std::min(value - total, 700.0)) : value);
        }
    }
}

BNET_INLINE void Program::choose(const Position& position) const {
    for (const Choice& choice : choices_) {
        const double* left = values_[choice.left] + choice.left_address.at(position);
        const double* right = values_[choice.right] + choice.right_address.at(position);
        double top = -kInfinity;
        size_t best = 0, index = 0;
        for (const Offsets& option : choice.options) {
            const double one = left[option.left], other = right[option.right];
            const double score = in_logs_ ? one + other : one * other;
            // This moves `best` to `index` if the score is higher. A branch would be mispredicted.
            best += (index++ - best) & -static_cast<size_t>(score > top);
            top = larger_of(top, score);
        }
        write_states(choice.chosen, best, columns_, position);
    }
}

}  // namespace bnet
