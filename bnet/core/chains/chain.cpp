#include "chains/chain.h"

#include <algorithm>

#include "chains/passes.h"

namespace bnet {
namespace {

constexpr size_t kBlocksAtOnce = 16;  // of sequences, each of which has sums of its own
constexpr double kSettingUp = 5e4;  // ten times what it takes to set up the passes, for a variable
constexpr double kSpareMessages = 6;  // the room that the passes take beside the messages they keep

template <class Integer>
size_t largest(const void* states, int64_t rows) {
    Integer most = 0;
    for (int64_t i = 0; i < rows; ++i) {
        most = std::max(most, static_cast<const Integer*>(states)[i]);
    }
    return most;
}

void check(const Network& network, const Question& question, const bnet_chain& chain) {
    require(chain.sequences >= 0 && chain.starts[0] == 0);
    require(chain.first_later >= 0 && chain.first_later <= network.size() - 2);
    require(network.entries(network.size() - 2) == network.entries(network.size() - 1));
    require(question.task == BNET_COUNTS || question.each.size() % 2 == 0);
    for (int64_t i = 0; i < chain.sequences; ++i) require(chain.starts[i] < chain.starts[i + 1]);
    for (const Variables* list : {&question.observed, &question.forced, &question.best}) {
        for (const Variable variable : *list) {
            const bnet_column& column = chain.columns[variable];
            require(column.slice >= BNET_TIMELESS && column.slice <= BNET_LATER);
            require(column.bytes == 4 ||
                    (column.bytes == 1 &&
                     (list != &question.best || network.states(variable) <= UINT8_MAX)));
            if (list == &question.best) continue;
            const bool is_timed = column.slice != BNET_TIMELESS;
            const int64_t rows = is_timed ? chain.starts[chain.sequences] : chain.sequences;
            const auto most = column.bytes == 1 ? largest<uint8_t> : largest<uint32_t>;
            require(most(column.states, rows) < network.states(variable));
        }
    }
    if (question.task != BNET_EXPLANATION) return;
    for (const Variable message : {network.size() - 2, network.size() - 1}) {
        for (const Variable variable : network.family(message)) {
            require(std::count(question.best.begin(), question.best.end(), variable) > 0);
        }
    }
}

// Plans the first step (slice 0) or a later one (slice 1), forward and if need be backward.
void plan_slice(const Job& job, Workspace& workspace, size_t slice, ChainPlans& plans) {
    const Network& network = job.network;
    Question step = workspace.question;
    const Variable start = slice > 0 ? plans.chain.first_later : 0;
    const Variable end = slice > 0 ? plans.before : plans.chain.first_later;
    const Variable outgoing = plans.outgoing(slice);
    Factors factors;
    if (slice > 0) factors.push_back({plans.before, Source::table});
    for (Variable variable = start; variable < end; ++variable) {
        if (std::binary_search(step.forced.begin(), step.forced.end(), variable)) continue;
        factors.push_back({variable, Source::table});
    }

    step.task = plans.task == BNET_EXPLANATION ? BNET_EXPLANATION : BNET_JOINT;
    step.each.clear();
    step.joint.assign(network.family(outgoing).begin(), network.family(outgoing).end());
    if (!plans.targets.empty() && !plans.goes_back() &&
        std::count(step.joint.begin(), step.joint.end(), plans.targets[slice]) == 0) {
        step.joint.push_back(plans.targets[slice]);
    }
    workspace.planner.plan_step(network, step, factors, job.monitor, plans.forward[slice]);
    if (plans.task != BNET_POSTERIOR && plans.task != BNET_COUNTS) return;

    step.task = BNET_GRADIENT;
    step.joint.clear();
    factors.push_back({outgoing, Source::table});
    if (slice > 0) step.each.push_back(plans.before);
    if (plans.task == BNET_POSTERIOR) {
        step.marginals = {plans.targets[slice]};
    } else {
        for (const Variable variable : workspace.question.each) {
            if (variable >= start && variable < end) step.each.push_back(variable);
        }
    }
    workspace.planner.plan_step(network, step, factors, job.monitor, plans.backward[slice]);
}

// Returns the memory that one thread needs. The limit on work is for one sequence, except in
// filtering, where each step is an answer of its own.
double check_limits(const Network& network, const ChainPlans& plans, double longest) {
    const double steps = plans.goes_back() ? longest : 1;
    double work = 0;
    double memory =
        (steps + kSpareMessages) * static_cast<double>(network.entries(plans.before) * sizeof work);
    bool fits = true;
    for (const size_t slice : {0, 1}) {
        for (const Plan* plan : {&plans.forward[slice], &plans.backward[slice]}) {
            work += plan->unsliced_work * (slice > 0 ? steps : 1);
            memory += plan->unsliced_memory;
            fits &= plan->sliced.empty();
        }
    }
    if (!fits || work > network.limits.work || memory > network.limits.memory) {
        throw Failure(BNET_TOO_LARGE, work, memory);
    }
    return memory;
}

// Cuts the sequences into blocks that are worth a thread's while. They do not depend on the number
// of threads, so neither do the sums.
std::vector<size_t> block_starts(const Network& network, const ChainPlans& plans) {
    const bnet_chain& chain = plans.chain;
    // Each block sets up passes of its own, and should take ten times as long as that does.
    size_t entries = plans.derivatives;
    for (Variable variable = 0; variable < plans.before; ++variable) {
        entries += std::min(network.entries(variable), kMostTransposed);
    }
    const double least =
        costs::kThreads + 10 * static_cast<double>(entries) + kSettingUp * network.size();
    std::vector<size_t> starts{0};
    for (int64_t end = 1; end <= chain.sequences; ++end) {
        const auto steps = static_cast<double>(chain.starts[end] - chain.starts[starts.back()]);
        if (steps * plans.time() >= least || end == chain.sequences) starts.push_back(end);
    }
    return starts;
}

void run_block(const Job& job, const ChainPlans& plans, size_t start, size_t end,
               std::vector<double>& sums) {
    for (const Arithmetic arithmetic :
         {Arithmetic::floats, Arithmetic::bounded_floats, Arithmetic::logarithms}) {
        if (arithmetic == Arithmetic::floats && job.network.lossy) continue;
        if (arithmetic != Arithmetic::logarithms && job.network.forces(BNET_IN_LOGS)) continue;
        Passes passes(job, plans, arithmetic);
        size_t sequence = start;
        while (sequence < end && passes.run(sequence)) ++sequence;
        if (sequence < end) continue;
        sums.assign(plans.derivatives, 0);
        return passes.collect_gradient(sums.data());
    }
}

}  // namespace

void follow(const Job& job, Workspace& workspace, const bnet_chain& chain) {
    const Network& network = job.network;
    const Question& question = workspace.question;
    check(network, question, chain);
    ChainPlans plans{chain, question.task, network.size() - 2, network.size() - 1, {}, {}, {}, {}};
    if (plans.task == BNET_COUNTS) {
        plans.starts.resize(network.size());
        for (const Variable variable : question.each) {
            plans.starts[variable] = plans.derivatives;
            plans.derivatives += network.entries(variable);
        }
        std::fill_n(chain.outputs, plans.derivatives, 0);
    } else {
        plans.targets = question.each;
        require(plans.task != BNET_POSTERIOR || !plans.targets.empty());
    }
    for (const size_t slice : {0, 1}) plan_slice(job, workspace, slice, plans);

    int64_t longest = 0;
    for (int64_t i = 0; i < chain.sequences; ++i) {
        longest = std::max(longest, chain.starts[i + 1] - chain.starts[i]);
    }
    const double memory = check_limits(network, plans, static_cast<double>(longest));
    const std::vector<size_t> starts = block_starts(network, plans);
    const size_t blocks = starts.size() - 1;
    // The threads take a block each or, failing that, share the tiles of each large step.
    const auto threads = static_cast<double>(std::min(job.team.size(), blocks));
    const bool by_block = threads > 1 && memory * threads <= network.limits.memory;
    const auto steps = static_cast<double>(chain.starts[chain.sequences]);
    job.monitor.expect(steps * plans.time() * plans.passes() / (by_block ? threads : 1));

    std::vector<std::vector<double>> sums(kBlocksAtOnce);
    for (size_t done = 0; done < blocks; done += kBlocksAtOnce) {
        const size_t count = std::min(kBlocksAtOnce, blocks - done);
        const auto run = [&](size_t index, size_t member) {
            Monitor silent;
            Team alone(1);
            const Job own{network, member == 0 ? job.monitor : silent, by_block ? alone : job.team};
            run_block(own, plans, starts[done + index], starts[done + index + 1], sums[index]);
        };
        if (by_block) job.team.for_each(count, run);
        for (size_t index = 0; index < count; ++index) {
            if (!by_block) run(index, 0);
            for (size_t i = 0; i < plans.derivatives; ++i) chain.outputs[i] += sums[index][i];
        }
    }
}

}  // namespace bnet
