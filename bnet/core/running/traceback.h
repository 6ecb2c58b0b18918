// Going back over a finished elimination, to choose a state for each variable that it eliminated.
//
// Given the variables that outlast a step, its operands are proportional to the distribution of
// those that it eliminates. Their best states give an explanation, and drawn ones an exact sample.
#pragma once

#include "running/run.h"

namespace bnet {

class Traceback {
public:
    // Chooses for some cases, after a run. If the plan has rows, the cases are those rows in turn.
    void choose(const Job& job, const Plan& plan, Runner& runner, const Evidence& evidence,
                Span<size_t> cases, const bnet_choices& choices);

    size_t buffer_size() const { return states_.size() + scores_.size(); }

private:
    void choose_in_slice(const Job& job, const Plan& plan, const Runner& runner,
                         const Evidence& evidence, Span<size_t> cases, const bnet_choices& choices);
    void choose_in_step(const Plan& plan, const Runner& runner, SlotId slot, Span<size_t> cases,
                        const double* points);
    void group_by_context(Span<Loop> kept, size_t count);
    void score(const Plan& plan, const Runner& runner, const Step& step, size_t example);
    int32_t* states(Variable variable) { return states_.data() + lines_[variable] * block_; }

    size_t block_ = 0;             // cases at a time
    std::vector<size_t> lines_;    // by variable
    std::vector<int32_t> states_;  // a line for each variable, with an entry for each case
    std::vector<size_t> contexts_, ends_, grouped_;
    std::vector<size_t> picks_;
    std::vector<double> scores_;
};

}  // namespace bnet
