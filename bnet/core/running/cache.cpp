#include "running/cache.h"

namespace bnet {
namespace {

constexpr size_t kMostPlans = 256, kMostSlots = 200000;
constexpr double kFoldedEntries = 1 << 16;  // for each question

void write_key(const Question& question, std::vector<int32_t>& key) {
    key.assign({question.task, question.for_fractions ? 1 : 0});
    for (const Variables* list : {&question.joint, &question.observed, &question.forced,
                                  &question.weighted, &question.each, &question.best}) {
        key.push_back(static_cast<int32_t>(list->size()));
        key.insert(key.end(), list->begin(), list->end());
    }
}

// The outputs lie in the order of the question, whichever part makes each.
size_t place_outputs(const Network& network, const Question& question, Parts& parts) {
    std::vector<Output*> outputs(question.each.empty() ? 0 : network.size());
    for (Part& part : parts) {
        if (!part.plan.feasible) return 0;
        for (Output& output : part.plan.outputs) {
            if (output.variable == kBlank) continue;
            require(outputs[output.variable] == nullptr);
            outputs[output.variable] = &output;
        }
    }
    size_t size = parts[0].plan.outputs[0].size;
    for (const Variable variable : question.each) {
        outputs[variable]->start = size;
        size += outputs[variable]->size;
    }
    return size;
}

}  // namespace

double Prepared::check() const {
    double work = 0;
    for (const Part& part : parts) {
        check_feasible(part.plan);
        work += part.plan.work;
    }
    return work;
}

std::shared_ptr<const Prepared> PlanCache::prepare(const Job& job, Workspace& workspace) {
    require(workspace.question.task != BNET_COUNTS);
    write_key(workspace.question, workspace.key);
    if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
        const auto found = plans_.find(workspace.key);
        if (found != plans_.end()) return found->second;
    }

    auto prepared = std::make_shared<Prepared>();
    Parts& parts = prepared->parts;
    parts =
        partition(job.network, workspace.question, workspace.planner, workspace.draft, job.monitor);
    prepared->size = place_outputs(job.network, workspace.question, parts);
    const double room = std::min(kFoldedEntries, job.network.limits.memory / 64);
    size_t slots = 0;
    for (const Part& part : parts) slots += part.plan.slots.size();
    prepared->foldings = std::vector<Folding>(parts.size());
    for (Folding& folding : prepared->foldings) {
        folding.room = room / static_cast<double>(parts.size());
    }

    if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
        if (plans_.size() >= kMostPlans || slots_ + slots > kMostSlots) {
            plans_.clear();
            slots_ = 0;
        }
        plans_.emplace(workspace.key, prepared);
        slots_ += slots;
    }
    return prepared;
}

}  // namespace bnet
