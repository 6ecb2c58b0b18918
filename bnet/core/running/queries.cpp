#include "running/queries.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bnet {
namespace {

// Each derivative over P(evidence), which in logarithms may be far beyond a float.
void divide(double* gradient, size_t count, const Runner& runner, double log_evidence) {
    const double evidence = std::exp(log_evidence);
    for (size_t i = 0; i < count; ++i) {
        gradient[i] = runner.in_logs() ? std::exp(std::min(gradient[i] - log_evidence, 700.0))
                                       : gradient[i] / evidence;
    }
}

// The outputs must share a number system, so if one part needs logarithms, all are run in them.
bnet_status run_joint(const Job& job, Workspace& workspace, const Prepared& prepared,
                      double* outputs, bool in_logs) {
    for (size_t index = 0; index < prepared.parts.size(); ++index) {
        const Plan& plan = prepared.parts[index].plan;
        workspace.runner.run(job, plan, workspace.evidence, outputs, in_logs,
                             &prepared.foldings[index]);
        if (workspace.runner.in_logs() == in_logs) continue;
        if (index > 0) return run_joint(job, workspace, prepared, outputs, true);
        in_logs = true;
    }
    return in_logs ? BNET_DONE_IN_LOGS : BNET_DONE;
}

// A revision keeps the changed variables open, which can cost far more than a query for each
// change.
void check_worth_revising(const Job& job, Workspace& workspace, const Plan& plan,
                          Span<Variable> changed) {
    if (plan.time < costs::kThreads) return;
    Question query = workspace.question;
    query.task = BNET_JOINT;
    query.observed.insert(query.observed.end(), query.weighted.begin(), query.weighted.end());
    Components none;
    Plan& own = workspace.check;
    workspace.planner.plan(job.network, query, {1, plan.time, false}, job.monitor, own, none);
    const double each = own.time + 8 * costs::kPlanning * static_cast<double>(own.inputs.size());
    if (plan.time > each * static_cast<double>(changed.size() + 1)) throw Failure(BNET_TOO_LARGE);
}

}  // namespace

bnet_status solve(const Job& job, Workspace& workspace, const Prepared& prepared, double* outputs,
                  size_t size) {
    const bnet_task task = workspace.question.task;
    const double work = prepared.check();
    require(task <= BNET_GRADIENT && size == prepared.size);
    // Any one part, with what it cuts off, holds all of the evidence.
    const Plan* check = workspace.plan_check(job, prepared.parts[0].cut_off);
    job.monitor.expect(work + (check != nullptr ? check->work : 0));
    if (check != nullptr && !workspace.passes_check(job)) return BNET_IMPOSSIBLE;

    if (task == BNET_JOINT) {
        return run_joint(job, workspace, prepared, outputs, workspace.question.wants_logs);
    }

    Runner& runner = workspace.runner;
    for (size_t index = 0; index < prepared.parts.size(); ++index) {
        const Plan& plan = prepared.parts[index].plan;
        runner.run(job, plan, workspace.evidence, outputs, false, &prepared.foldings[index]);
        Span<Output> posteriors = span(plan.outputs);
        if (task == BNET_GRADIENT) {
            const size_t joint = plan.outputs[0].size;
            divide(outputs + joint, size - joint, runner,
                   log_total(outputs, joint, runner.in_logs()));
            posteriors = posteriors.part(0, 1);
        }
        for (const Output& output : posteriors) {
            if (!normalise(outputs + output.start, output.size, runner.in_logs())) {
                return BNET_IMPOSSIBLE;
            }
        }
    }
    return BNET_DONE;
}

double choose(const Job& job, Workspace& workspace, const Prepared& prepared,
              const bnet_choices& choices) {
    const Plan& plan = prepared.parts[0].plan;
    job.monitor.expect(prepared.check(), plan.sliced.empty() ? 1 : 0.5);
    require(prepared.size == 1 && workspace.question.each.empty());
    double total = 0;
    workspace.runner.run(job, plan, workspace.evidence, &total, false);
    const double logarithm = log_total(&total, 1, workspace.runner.in_logs());
    if (logarithm == -kInfinity) throw Failure(BNET_IMPOSSIBLE);
    std::vector<size_t> cases(choices.cases);
    std::iota(cases.begin(), cases.end(), 0);
    workspace.traceback.choose(job, plan, workspace.runner, workspace.evidence, span(cases),
                               choices);
    return logarithm;
}

// Every slot is kept, so a change runs again only the steps from its factor to the answer.
void revise(const Job& job, Workspace& workspace, const Prepared& prepared, Span<Variable> changed,
            const double* weights, double* outputs) {
    const Plan& plan = prepared.parts[0].plan;
    prepared.check();
    require(plan.task == BNET_REVISION && workspace.question.each.empty());
    check_worth_revising(job, workspace, plan, changed);
    job.monitor.expect(plan.time);
    std::vector<SlotId> users(plan.slots.size(), kOne), inputs(job.network.size(), kOne);
    for (SlotId slot = 1; slot < plan.slots.size(); ++slot) {
        if (slot >= plan.first_step()) {
            users[plan.step(slot).left] = users[plan.step(slot).right] = slot;
        } else if (plan.inputs[slot - 1].factor.source == Source::weights) {
            inputs[plan.inputs[slot - 1].factor.variable] = slot;
        }
    }

    Runner& runner = workspace.runner;
    runner.run(job, plan, workspace.evidence, outputs, true);
    for (const Variable variable : changed) {
        require(variable >= 0 && variable < job.network.size() && inputs[variable] != kOne);
        workspace.evidence.reweigh(variable, {weights, job.network.states(variable)});
        weights += job.network.states(variable);
        for (SlotId slot = users[inputs[variable]]; slot != kOne; slot = users[slot]) {
            runner.run_step(job, slot);
        }
        outputs += prepared.size;
        std::fill_n(outputs, prepared.size, -kInfinity);
        runner.emit(plan.outputs[0], outputs);
    }
}

}  // namespace bnet
