// From a question to a plan: prune, order, write the steps down, and fit them into memory.
#pragma once

#include "planning/backward.h"
#include "planning/forward.h"
#include "planning/layout.h"
#include "planning/order.h"

namespace bnet {

// It keeps its buffers from one question to the next, as allocating them takes longer than
// planning.
class Planner {
public:
    // The factors of all that is asked or known, and of its ancestors. Parents come first.
    const Factors& ancestral(const Network& network, const Question& question);

    // What a posterior's plan leaves out, and yet could be 0, goes to `cut_off`.
    void plan(const Network& network, const Question& question, Search search, Monitor& monitor,
              Plan& plan, Components& cut_off);

    // A plan for the probability of some factors that a question's evidence cut off.
    void plan_total(const Network& network, const Question& question, const Factors& factors,
                    Monitor& monitor, Plan& plan);

    // A plan for one step in time. Some of these factors' variables have no table among them.
    void plan_step(const Network& network, const Question& question, const Factors& factors,
                   Monitor& monitor, Plan& plan);

private:
    void plan_factors(const Network& network, const Question& question, Search search,
                      Monitor& monitor, Plan& plan);
    double time_of(const Network& network, const Variables& order, Plan& plan);
    void write_steps(const Network& network, const Question& question, Plan& plan);
    void measure(const Network& network, const Question& question, Plan& plan);

    Roles roles_;
    Factors factors_;
    Variables axes_;
    Question total_;
    Pruner pruner_;
    Orderer orderer_;
    Builder builder_;
    Forward forward_;
    Backward backward_;
    ArenaLayout layout_;
};

// Throws unless the plan is within the limits.
inline void check_feasible(const Plan& plan) {
    if (!plan.feasible) throw Failure(BNET_TOO_LARGE, plan.unsliced_work, plan.unsliced_memory);
}

}  // namespace bnet
