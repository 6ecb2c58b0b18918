#include "running/workspace.h"

#include <array>

namespace bnet {
namespace {

constexpr Variable kKeptVariables = 1 << 17;      // a larger network's buffers are not kept
constexpr size_t kKeptEntries = size_t{1} << 19;  // nor those of a larger job

// No lock guards them, so a fork can find none held.
std::array<std::atomic<Workspace*>, 8> spares;

}  // namespace

const Plan* Workspace::plan_check(const Job& job, const Components& cut_off) {
    if (cut_off.ends.empty()) return nullptr;
    const Factors& doubtful = consistency.unproven(job.network, cut_off, evidence);
    if (doubtful.empty()) return nullptr;
    planner.plan_total(job.network, question, doubtful, job.monitor, check);
    return &check;
}

bool Workspace::passes_check(const Job& job) {
    check_feasible(check);
    double total = 0;
    runner.run(job, check, evidence, &total, false);
    return runner.in_logs() ? total > -kInfinity : total > 0;
}

Lease::Lease(const Network& network) : worth_keeping_(network.size() <= kKeptVariables) {
    for (std::atomic<Workspace*>& spare : spares) {
        workspace_.reset(spare.exchange(nullptr));
        if (workspace_) return;
    }
    workspace_ = std::make_unique<Workspace>();
}

Lease::~Lease() {
    const size_t entries = workspace_->runner.arena_size() + workspace_->traceback.buffer_size();
    if (!worth_keeping_ || entries > kKeptEntries) return;
    Workspace* const workspace = workspace_.release();
    for (std::atomic<Workspace*>& spare : spares) {
        Workspace* none = nullptr;
        if (spare.compare_exchange_strong(none, workspace)) return;
    }
    workspace_.reset(workspace);
}

}  // namespace bnet
