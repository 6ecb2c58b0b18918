// The functions of bnet.h. No exception passes them.
#include <algorithm>
#include <stdexcept>

#include "bnet.h"
#include "chains/chain.h"
#include "gaussian/conditioning.h"
#include "gaussian/tails.h"
#include "planning/describe.h"
#include "running/cases.h"
#include "running/draws.h"
#include "running/queries.h"
#include "search/search.h"

struct bnet_network {
    bnet::Network network;
    mutable bnet::PlanCache cache;
};

namespace bnet {
namespace {

template <class Action>
int32_t guarded(bnet_monitor* monitor, Action action) noexcept {
    try {
        return action();
    } catch (const Failure& failure) {
        if (monitor == nullptr) {
            return failure.status == BNET_TOO_LARGE ? BNET_NEEDS_MONITOR : failure.status;
        }
        monitor->work = failure.work;
        monitor->memory = failure.memory;
        return failure.status;
    } catch (const std::bad_alloc&) {
        return BNET_NO_MEMORY;
    } catch (const std::length_error&) {
        return BNET_NO_MEMORY;
    } catch (...) {
        return BNET_INVALID;
    }
}

// Calls action(job, workspace) with the question in the workspace.
template <class Action>
int32_t answer(const bnet_network* handle, const int32_t* question, const double* weights,
               bnet_monitor* caller, Action action) noexcept {
    return guarded(caller, [&] {
        const Lease lease(handle->network);
        Workspace& workspace = *lease;
        Monitor monitor(caller);
        Team team(handle->network.limits.threads);
        decode(handle->network, question, weights, workspace.question, workspace.evidence);
        return action(Job{handle->network, monitor, team}, workspace);
    });
}

void check(const bnet_choices& choices, bnet_task task) {
    require(choices.cases >= 0 && (choices.bytes == 1 || choices.bytes == 2 || choices.bytes == 4));
    require(task == BNET_EXPLANATION || (task == BNET_SAMPLE && choices.points != nullptr));
}

}  // namespace
}  // namespace bnet

using bnet::answer;
using bnet::Job;
using bnet::Workspace;

int32_t bnet_open(int32_t variables, const int32_t* states, const int32_t* parent_counts,
                  const int32_t* parents, const double* const* tables, int32_t lossy,
                  const bnet_limits* limits, bnet_network** network) {
    return bnet::guarded(nullptr, [&] {
        bnet::require(variables >= 0);
        *network = new bnet_network{
            {variables, states, parent_counts, parents, tables, lossy != 0, *limits}, {}};
        return BNET_DONE;
    });
}

void bnet_close(bnet_network* network) {
    delete network;
}

void bnet_set_logs(bnet_network* network, const double* const* tables) {
    network->network.set_logs(tables);
}

int32_t bnet_ancestors(const bnet_network* network, const int32_t* question, const double* weights,
                       bnet_monitor* monitor, uint8_t* marks) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        for (const bnet::Factor factor :
             workspace.planner.ancestral(job.network, workspace.question)) {
            if (factor.source == bnet::Source::table) marks[factor.variable] = 1;
        }
        return BNET_DONE;
    });
}

int32_t bnet_describe(const bnet_network* network, const int32_t* question, const double* weights,
                      bnet_monitor* monitor, double* numbers, int64_t* size) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        const auto found = describe(job, workspace, *network->cache.prepare(job, workspace));
        const auto needed = static_cast<int64_t>(found.size());
        if (needed <= *size) std::copy(found.begin(), found.end(), numbers);
        *size = needed;
        return BNET_DONE;
    });
}

int32_t bnet_solve(const bnet_network* network, const int32_t* question, const double* weights,
                   bnet_monitor* monitor, double* outputs, int64_t size) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        return solve(job, workspace, *network->cache.prepare(job, workspace), outputs, size);
    });
}

int32_t bnet_choose(const bnet_network* network, const int32_t* question, const double* weights,
                    bnet_monitor* monitor, const bnet_choices* choices, double* log_total) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        bnet::check(*choices, workspace.question.task);
        *log_total = choose(job, workspace, *network->cache.prepare(job, workspace), *choices);
        return BNET_DONE;
    });
}

int32_t bnet_revise(const bnet_network* network, const int32_t* question, const double* weights,
                    bnet_monitor* monitor, int64_t changes, const int32_t* variables,
                    const double* new_weights, double* outputs) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        bnet::require(changes >= 0);
        revise(job, workspace, *network->cache.prepare(job, workspace),
               {variables, static_cast<size_t>(changes)}, new_weights, outputs);
        return BNET_DONE;
    });
}

int32_t bnet_score(const bnet_network* network, const int32_t* question, const double* weights,
                   bnet_monitor* monitor, const bnet_cases* cases, double* outputs) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        score(job, workspace, *cases, outputs);
        return BNET_DONE;
    });
}

int32_t bnet_count(const bnet_network* network, const int32_t* question, const double* weights,
                   bnet_monitor* monitor, const bnet_cases* cases, const double* row_weights,
                   double* logs, double* gradient) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        count(job, workspace, *cases, row_weights, logs, gradient);
        return BNET_DONE;
    });
}

int32_t bnet_impute(const bnet_network* network, const int32_t* question, const double* weights,
                    bnet_monitor* monitor, const bnet_cases* cases, const bnet_choices* choices) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        bnet::check(*choices, workspace.question.task);
        impute(job, workspace, *cases, *choices);
        return BNET_DONE;
    });
}

int32_t bnet_follow(const bnet_network* network, const int32_t* question, const double* weights,
                    bnet_monitor* monitor, const bnet_chain* chain) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        follow(job, workspace, *chain);
        return BNET_DONE;
    });
}

int32_t bnet_forward_sample(const bnet_network* network, const int32_t* question,
                            const double* weights, bnet_monitor* monitor,
                            const bnet_choices* choices, double (*next_point)(void*),
                            void* source) {
    return answer(network, question, weights, monitor, [&](const Job& job, Workspace& workspace) {
        bnet::require(choices->cases >= 0 && next_point != nullptr);
        const auto sample = choices->bytes == 1   ? bnet::forward_sample<int8_t>
                            : choices->bytes == 2 ? bnet::forward_sample<int16_t>
                                                  : bnet::forward_sample<int32_t>;
        sample(job, workspace.question.each, *choices, next_point, source);
        return BNET_DONE;
    });
}

int32_t bnet_dirichlet(const double* alpha, uint64_t rows, uint64_t columns, uint64_t count,
                       uint64_t seed, double* tables) {
    return bnet::guarded(nullptr, [&] {
        bnet::Dirichlet(seed).draw({alpha, rows * columns}, columns, count, tables);
        return BNET_DONE;
    });
}

int32_t bnet_condition(const bnet_system* system, const bnet_moments* moments,
                       bnet_monitor* monitor) {
    return bnet::guarded(monitor, [&] {
        bnet::Monitor own(monitor);
        bnet::gaussian::condition(*system, *moments, own);
        return BNET_DONE;
    });
}

void bnet_normal_masses(int64_t count, double* ends) {
    for (int64_t i = 0; i < count; ++i) {
        ends[i] = bnet::gaussian::log_mass(ends[i], ends[count + i]);
    }
}

int32_t bnet_search(const bnet_data* data, bnet_monitor* monitor, const int32_t* most_parents,
                    uint64_t seed, const int32_t* order, uint8_t* links) {
    return bnet::guarded(monitor, [&] {
        bnet::Monitor own(monitor);
        bnet::learning::search(*data, own, most_parents, seed, order, links);
        return BNET_DONE;
    });
}

int32_t bnet_gains(const bnet_data* data, bnet_monitor* monitor, int32_t count,
                   const int32_t* given, double* gains) {
    return bnet::guarded(monitor, [&] {
        bnet::require(count >= 0);
        bnet::Monitor own(monitor);
        bnet::learning::gains(*data, own, {given, static_cast<size_t>(count)}, gains);
        return BNET_DONE;
    });
}
