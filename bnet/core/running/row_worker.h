// One thread's way through the rows, together or apart.
#pragma once

#include <utility>

#include "running/columns.h"
#include "running/rows.h"

namespace bnet {

class RowWorker {
public:
    RowWorker(const Network& network, const Workspace& base, const Columns& columns)
        : lease_(network), workspace_(*lease_), base_(base.question), columns_(columns) {
        workspace_.question = base.question;
        workspace_.evidence = base.evidence;
        grow(workspace_.evidence.columns, network.size());
    }

    // The last plan serves again if this row observes the same variables.
    const Plan& plan_apart(const Job& job, size_t row, Search search = {}) {
        observed_ = base_.observed;
        for (const auto& column : columns_.all) {
            if (column.states[row] == kBlank) continue;
            observed_.push_back(column.variable);
            workspace_.evidence.states[column.variable] = column.states[row];
        }
        if (!planned_ || observed_ != workspace_.question.observed) {
            std::swap(observed_, workspace_.question.observed);
            workspace_.planner.plan(job.network, workspace_.question, search, job.monitor, plan_,
                                    cut_off_);
        }
        planned_ = search.thorough;  // a trial's plan must not serve: only one thread has it
        return plan_;
    }

    // Of the row last planned: the factors that it cut off, and a plan for any that are in doubt.
    size_t cut_off() const { return cut_off_.ends.empty() ? 0 : cut_off_.ends.back(); }
    const Plan* plan_check(const Job& job) { return workspace_.plan_check(job, cut_off_); }

    void run_apart(const Job& job, size_t row, const Plan* check, const RowVisitor& visitor,
                   size_t tally) {
        check_feasible(plan_);
        if (check == nullptr || workspace_.passes_check(job)) {
            run(job, plan_, nullptr, row, 1, visitor, tally);
        }
    }

    void run_together(const Job& job, const Plan& plan, Folding& folding, size_t first,
                      const RowVisitor& visitor, size_t tally) {
        // A last chunk that is short is filled up with copies of its last row.
        const size_t count = std::min(plan.rows, columns_.rows - first);
        if (count < plan.rows) padded_.resize(columns_.all.size() * plan.rows);
        int32_t* spare = padded_.data();
        for (const auto& column : columns_.all) {
            const int32_t* states = column.states + first;
            if (count < plan.rows) {
                std::fill(std::copy_n(states, count, spare), spare + plan.rows, states[count - 1]);
                states = std::exchange(spare, spare + plan.rows);
            }
            workspace_.evidence.columns[column.variable] = states;
        }
        run(job, plan, &folding, first, count, visitor, tally);
    }

private:
    void run(const Job& job, const Plan& plan, Folding* folding, size_t first, size_t count,
             const RowVisitor& visitor, size_t tally) {
        grow(joints_, plan.outputs[0].size);
        workspace_.runner.run(job, plan, workspace_.evidence, joints_.data(), false, folding);
        visitor.visit({job, workspace_, plan, first, count, joints_.data(), tally});
    }

    Lease lease_;
    Workspace& workspace_;
    const Question& base_;
    const Columns& columns_;
    Variables observed_;
    Plan plan_;
    Components cut_off_;
    bool planned_ = false;
    std::vector<int32_t> padded_;
    std::vector<double> joints_;
};

}  // namespace bnet
