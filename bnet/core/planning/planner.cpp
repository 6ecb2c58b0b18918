#include "planning/planner.h"

#include <algorithm>

#include "planning/balance.h"
#include "planning/slicing.h"

namespace bnet {
namespace {

// However high the limit, a step's size must fit in an integer.
double most_work(const Network& network) {
    return std::min(network.limits.work, 0x1p60);
}

}  // namespace

const Factors& Planner::ancestral(const Network& network, const Question& question) {
    roles_.assign(network, question);
    pruner_.ancestral(network, question, roles_, factors_);
    return factors_;
}

void Planner::plan(const Network& network, const Question& question, Search search,
                   Monitor& monitor, Plan& plan, Components& cut_off) {
    ancestral(network, question);
    cut_off.ends.clear();
    if (question.task == BNET_POSTERIOR) {
        pruner_.separate(network, question, roles_, factors_, cut_off);
        if (question.rows > 0) {  // what is possible differs from row to row
            factors_.insert(factors_.end(), cut_off.factors.begin(), cut_off.factors.end());
            cut_off.ends.clear();
        }
    }
    plan_factors(network, question, search, monitor, plan);
}

void Planner::plan_total(const Network& network, const Question& question, const Factors& factors,
                         Monitor& monitor, Plan& plan) {
    total_ = question;
    total_.joint.clear();
    total_.each.clear();
    roles_.assign(network, total_);
    factors_ = factors;
    plan_factors(network, total_, {}, monitor, plan);
}

void Planner::plan_step(const Network& network, const Question& question, const Factors& factors,
                        Monitor& monitor, Plan& plan) {
    constexpr double kTypicalSteps = 256;  // and not the real number, so that the plan is the same
    roles_.assign(network, question);
    factors_ = factors;
    plan_factors(network, question, {kTypicalSteps}, monitor, plan);
}

void Planner::plan_factors(const Network& network, const Question& question, Search search,
                           Monitor& monitor, Plan& plan) {
    if (question.needs_backward_pass()) search.runs *= 3;
    if (question.for_fractions) search.runs *= costs::kFraction;
    plan.task = question.task;
    plan.rows = question.rows;
    const bool too_wide = combinations(network, question.joint) > costs::kHopeless;
    const auto timer = [&](const Order& order) {
        return question.for_fractions || too_wide ? order.cost
                                                  : time_of(network, order.variables, plan);
    };
    const Order& order =
        orderer_.order(network, roles_, span(factors_), search, std::cref(timer), monitor);
    plan.order = order.variables;
    plan.sliced.clear();
    plan.runs = 1;
    if (order.cost == kInfinity || too_wide) {
        builder_.start(network, roles_, span(factors_), plan);
        plan.cost = plan.time = plan.work = plan.memory = kInfinity;
        plan.unsliced_work = plan.unsliced_memory = kInfinity;
        plan.feasible = false;
        return;
    }

    const bool sliceable = question.task != BNET_REVISION && question.rows == 0;
    while (true) {
        write_steps(network, question, plan);
        measure(network, question, plan);
        monitor.spend(costs::kPlanning * static_cast<double>(plan.steps.size()));
        if (plan.feasible || !sliceable || plan.work > most_work(network)) return;
        const Variable variable = best_slice(network, roles_, plan, layout_.crowd(plan));
        if (variable == kBlank) return;
        roles_.add(variable, Roles::fixed);
        plan.sliced.push_back(variable);
        plan.runs *= static_cast<double>(network.states(variable));

        // Without that variable, another order may be better.
        search = {search.runs * static_cast<double>(network.states(variable)), search.stake, false};
        const double time = time_of(network, plan.order, plan);
        const Order& other =
            orderer_.order(network, roles_, span(factors_), search, std::cref(timer), monitor);
        if (other.cost < kInfinity && time_of(network, other.variables, plan) < time) {
            plan.order = other.variables;
        }
    }
}

// Of the forward pass, for one row. It leaves a draft in the plan.
double Planner::time_of(const Network& network, const Variables& order, Plan& plan) {
    builder_.start(network, roles_, span(factors_), plan, true);
    forward_.eliminate(network, roles_, span(order), builder_);
    return plan.time / static_cast<double>(std::max<size_t>(plan.rows, 1));
}

void Planner::write_steps(const Network& network, const Question& question, Plan& plan) {
    output_axes(network, question, kBlank, axes_);
    builder_.start(network, roles_, span(factors_), plan);
    const SlotId answer = forward_.eliminate(network, roles_, span(plan.order), builder_);
    builder_.output(answer, kBlank, span(axes_));
    if (question.needs_backward_pass()) {
        backward_.differentiate(network, question, answer, builder_);
    } else if (question.task == BNET_REVISION) {
        Plan original = plan;
        builder_.start(network, roles_, span(factors_), plan);
        builder_.output(balance(original, builder_), kBlank, span(axes_));
        const bool worse = revision_cost(plan) > revision_cost(original);
        if (worse && !network.forces(BNET_AS_IF_LARGE)) plan = std::move(original);
    }
}

void Planner::measure(const Network& network, const Question& question, Plan& plan) {
    const double entry_bytes = question.for_fractions ? costs::kFractionBytes : sizeof(double);
    const double slowness = question.for_fractions ? costs::kFraction : 1;
    const double joint = combinations(network, question.joint);
    double outputs = joint;
    for (const Variable variable : question.each) {
        outputs += joint * static_cast<double>(network.states(variable));
    }
    layout_.place(plan, network.limits.memory / entry_bytes - outputs);

    if (question.task == BNET_REVISION) plan.time = revision_cost(plan);
    plan.work =
        plan.runs * (plan.cost * slowness + costs::kStep * static_cast<double>(plan.steps.size()));
    plan.memory = (plan.arena + outputs) * entry_bytes;
    plan.feasible = plan.work <= most_work(network) && plan.memory <= network.limits.memory;
    if (plan.sliced.empty()) {
        plan.unsliced_work = plan.work;
        plan.unsliced_memory = plan.memory;
    }
}

}  // namespace bnet
