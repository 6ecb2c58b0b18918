// Running a plan: in floats, and again in logarithms if underflow could show.
//
// No factor, product or adjoint is above 1, so an underflow anywhere costs an output at most about
// 1e-308. A run in floats stands if nothing underflowed, or if that loss cannot show. One scale
// factor for each table would not do: two entries can be 1e352 apart, and later come level.
#pragma once

#include "running/contract.h"
#include "running/folding.h"

namespace bnet {

class Runner {
public:
    // Runs every slice, and puts the outputs' totals at their starts in `outputs`. Of a plan for
    // counts, that is just the first.
    void run(const Job& job, const Plan& plan, Evidence& evidence, double* outputs, bool wants_logs,
             Folding* folding = nullptr);

    // Calls visit() with the slots of each slice of the last run in turn. That is free if there is
    // only one. Otherwise they are all run again.
    template <class Visit>
    void revisit(const Job& job, Visit visit) {
        if (plan_->sliced.empty()) return visit();
        do {
            run_slice(job);
            visit();
        } while (next_slice(job.network));
    }

    // Runs one step again, after a change to what it reads.
    void run_step(const Job& job, SlotId slot);

    // Adds an output of this slice to its total. Returns its least entry.
    double emit(const Output& output, double* outputs) const;

    bool in_logs() const { return in_logs_; }
    const double* values(SlotId slot) const { return values_[slot]; }

    // Into a view's table: from the states of the fixed variables, and for each row with its own
    // too.
    size_t fixed_offset(const View& view) const;
    void row_offsets(const View& view, size_t* offsets) const;

    size_t arena_size() const { return arena_.size(); }

private:
    void run_all(const Job& job, double* outputs);
    void run_slice(const Job& job);
    bool next_slice(const Network& network);
    void load(const Network& network, SlotId slot);
    void load_rows(const Input& input, const double* table, double* slot) const;
    Span<Output> emitted() const;
    bool floats_stand(const double* outputs, bool lost) const;

    const Plan* plan_ = nullptr;
    Evidence* evidence_ = nullptr;
    bool in_logs_ = false;
    double least_ = 0;                    // of the outputs' entries, in any slice
    const Constants* folded_ = nullptr;   // to read
    std::unique_ptr<Constants> folding_;  // to write
    Buffer arena_;
    double* start_ = nullptr;
    std::vector<const double*> values_;  // by slot
    Contractor contractor_;
};

// The logarithm of a sum of numbers, or of the numbers whose logarithms these are.
double log_total(const double* values, size_t count, bool in_logs);

// Makes probabilities that sum to 1, in place. Returns false, and makes NaN, if all are 0.
bool normalise(double* values, size_t count, bool in_logs);

}  // namespace bnet
