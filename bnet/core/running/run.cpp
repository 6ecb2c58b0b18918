#include "running/run.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "processor.h"

namespace bnet {
namespace {

// A loss of 1e-308 cannot show in an entry above kSafeEntry. When P(evidence) is above kSafeTotal,
// it can show only in a posterior that is itself at the end of the floats' range.
constexpr double kSafeEntry = 1e-280, kSafeTotal = 1e-20;

constexpr std::array<double, 2> kUnits{1, 0},
    kZeros{0, -kInfinity};  // in floats, and in logarithms

template <template <class> class Total>
double total_of(const double* values, size_t count, size_t stride) {
    Total<double> total;
    for (size_t i = 0; i < count; ++i) total.add(values[i * stride], total.kUnit);
    return total.total();
}

}  // namespace

void Runner::run(const Job& job, const Plan& plan, Evidence& evidence, double* outputs,
                 bool wants_logs, Folding* folding) {
    plan_ = &plan;
    evidence_ = &evidence;
    start_ = arena_.reserve(plan.arena);
    grow(values_, plan.slots.size());
    folding_.reset();
    in_logs_ = false;
    if (plan.task == BNET_SAMPLE) folding = nullptr;  // a traceback reads every step's operands
    if (!wants_logs && !job.network.forces(BNET_IN_LOGS)) {
        folded_ = folding != nullptr ? folding->ready() : nullptr;
        if (folding != nullptr && plan.sliced.empty() && folding->claim()) {
            folding_ = std::make_unique<Constants>(plan, folding->room);
            if (folding_->empty()) folding_.reset();
        }
        forget_underflow();
        run_all(job, outputs);
        const bool lost = underflowed();
        if (folding_ && !lost) folding->publish(std::move(folding_));
        folding_.reset();
        if (floats_stand(outputs, lost || job.network.lossy)) return;
    }
    in_logs_ = true;
    folded_ = nullptr;
    run_all(job, outputs);
}

inline Span<Output> Runner::emitted() const {
    return span(plan_->outputs).part(0, plan_->task == BNET_COUNTS ? 1 : plan_->outputs.size());
}

void Runner::run_all(const Job& job, double* outputs) {
    for (const Output& output : emitted()) {
        std::fill_n(outputs + output.start, output.size, kZeros[in_logs_]);
    }
    for (const Variable variable : plan_->sliced) evidence_->states[variable] = 0;
    least_ = kInfinity;
    do {
        run_slice(job);
        for (const Output& output : emitted()) least_ = std::min(least_, emit(output, outputs));
    } while (next_slice(job.network));
}

bool Runner::floats_stand(const double* outputs, bool lost) const {
    if (least_ > kSafeEntry) return true;
    const size_t rows = std::max<size_t>(plan_->rows, 1), size = plan_->outputs[0].size / rows;
    for (size_t row = 0; row < rows; ++row) {
        // With nothing lost, a total need only be safe to divide by, or truly 0.
        const double total = total_of<SumProduct>(outputs + row, size, rows);
        if (lost ? total <= kSafeTotal : total > 0 && total <= kSafeEntry) return false;
    }
    return true;
}

// After the last, they are back at the first.
bool Runner::next_slice(const Network& network) {
    for (const Variable variable : plan_->sliced) {
        int32_t& state = evidence_->states[variable];
        if (static_cast<size_t>(++state) < network.states(variable)) return true;
        state = 0;
    }
    return false;
}

void Runner::run_slice(const Job& job) {
    const Plan& plan = *plan_;
    values_[kOne] = &kUnits[in_logs_];
    for (SlotId slot = 1; slot < plan.first_step(); ++slot) load(job.network, slot);
    for (SlotId slot = plan.first_step(); slot < plan.slots.size(); ++slot) {
        if (folded_ != nullptr && !plan.slots[slot].varies) {
            if (folded_->has(slot)) values_[slot] = folded_->values(slot);
            continue;
        }
        run_step(job, slot);
        if (folding_ && folding_->has(slot)) {
            folding_->store(slot, values_[slot], plan.slots[slot].size);
        }
    }
}

void Runner::run_step(const Job& job, SlotId slot) {
    const Step& step = plan_->step(slot);
    double* result = start_ + plan_->slots[slot].offset;
    contractor_.contract(job, *plan_, step, in_logs_,
                         {values_[step.left], values_[step.right], result});
    values_[slot] = result;
}

size_t Runner::fixed_offset(const View& view) const {
    size_t offset = 0;
    for (const Axis& axis : plan_->axes_in(view.fixed)) {
        offset += evidence_->states[axis.variable] * axis.stride;
    }
    return offset;
}

void Runner::row_offsets(const View& view, size_t* offsets) const {
    const size_t rows = std::max<size_t>(plan_->rows, 1);
    std::fill_n(offsets, rows, fixed_offset(view));
    for (const Axis& axis : plan_->axes_in(view.gathered)) {
        const int32_t* states = evidence_->columns[axis.variable];
        for (size_t row = 0; row < rows; ++row) offsets[row] += states[row] * axis.stride;
    }
}

inline void Runner::load(const Network& network, SlotId slot) {
    const Input& input = plan_->inputs[slot - 1];
    const Variable variable = input.factor.variable;
    const double* table = network.table(variable);
    if (input.factor.source == Source::weights) {
        table = (in_logs_ ? evidence_->log_weights : evidence_->weights).data() +
                evidence_->weights_at[variable];
    } else if (in_logs_) {
        table = network.logs()[variable];
    }
    if (!input.has_rows()) {
        values_[slot] = table + fixed_offset(input.view);
        return;
    }
    double* values = start_ + plan_->slots[slot].offset;
    load_rows(input, table, values);
    values_[slot] = values;
}

void Runner::load_rows(const Input& input, const double* table, double* slot) const {
    const Span<Loop> loops = plan_->loops_in(input.view.loops);
    const size_t rows = plan_->rows;
    if (input.factor.source == Source::indicator) {
        const int32_t* states = evidence_->columns[input.factor.variable];
        const double unit = kUnits[in_logs_], zero = kZeros[in_logs_];
        // A blank allows every state. An observation then allows its own.
        for (size_t row = 0; row < rows; ++row) slot[row] = states[row] == kBlank ? unit : zero;
        for (size_t state = 1; state < loops[0].length; ++state) {
            std::copy_n(slot, rows, slot + state * rows);
        }
        for (size_t row = 0; row < rows; ++row) slot[std::max(states[row], 0) * rows + row] = unit;
        return;
    }
    std::array<size_t, kMostRows> offsets;
    row_offsets(input.view, offsets.data());
    for_each_entry(loops, [&](size_t to, size_t from) {
        for (size_t row = 0; row < rows; ++row) slot[to + row] = table[from + offsets[row]];
    });
}

double Runner::emit(const Output& output, double* outputs) const {
    const double* values = values_[output.slot];
    double* totals = outputs + output.start + fixed_offset(output.view);
    const bool whole = plan_->sliced.empty(), maximises = plan_->task == BNET_EXPLANATION;
    double least = kInfinity;
    for_each_entry(plan_->loops_in(output.view.loops), [&](size_t from, size_t to) {
        const std::array<double, 2> terms{values[from], totals[to]};
        least = std::min(least, terms[0]);
        totals[to] = whole       ? terms[0]
                     : maximises ? std::max(terms[0], terms[1])
                     : in_logs_  ? total_of<LogSum>(terms.data(), 2, 1)
                                 : terms[0] + terms[1];
    });
    return least;
}

double log_total(const double* values, size_t count, bool in_logs) {
    return in_logs ? total_of<LogSum>(values, count, 1)
                   : std::log(total_of<SumProduct>(values, count, 1));
}

bool normalise(double* values, size_t count, bool in_logs) {
    if (in_logs) {
        const double top = total_of<MaxSum>(values, count, 1);
        for (size_t i = 0; i < count; ++i) values[i] = std::exp(values[i] - top);
    }
    const double total = total_of<SumProduct>(values, count, 1);
    for (size_t i = 0; i < count; ++i) values[i] /= total;
    return total > 0;
}

}  // namespace bnet
