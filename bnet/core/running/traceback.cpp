#include "running/traceback.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "planning/tiling.h"

namespace bnet {
namespace {

constexpr size_t kStatesAtOnce = size_t{1} << 22;

uint64_t bits_of(double point) {
    uint64_t bits = 0;
    std::memcpy(&bits, &point, sizeof bits);
    return bits;
}

template <class Integer>
void store(const int32_t* states, Span<size_t> cases, const bnet_choices& choices,
           Variable variable) {
    Integer* line = static_cast<Integer*>(choices.states) + variable * choices.cases;
    for (const size_t index : cases) line[index] = static_cast<Integer>(*states++);
}

}  // namespace

// Each slice takes a case from the earlier ones if it is the best so far or, for a sample, by its
// share of their total so far.
void Traceback::choose(const Job& job, const Plan& plan, Runner& runner, const Evidence& evidence,
                       Span<size_t> cases, const bnet_choices& choices) {
    if (plan.sliced.empty()) return choose_in_slice(job, plan, runner, evidence, cases, choices);
    LogSum<double> so_far;
    uint64_t counter = plan.slots.size();  // past those that the steps use
    std::vector<size_t> taken;
    runner.revisit(job, [&] {
        const double weight = log_total(runner.values(plan.outputs[0].slot), 1, runner.in_logs());
        const bool is_best = weight > so_far.top;
        so_far.add(weight, 0);
        const double share = std::exp(weight - so_far.total());
        taken.clear();
        ++counter;
        for (const size_t index : cases) {
            const bool is_drawn = plan.task == BNET_SAMPLE &&
                                  uniform(bits_of(choices.points[index]), counter) < share;
            if (plan.task == BNET_SAMPLE ? is_drawn : is_best) taken.push_back(index);
        }
        job.monitor.spend(static_cast<double>(cases.size()));
        choose_in_slice(job, plan, runner, evidence, span(taken), choices);
    });
}

void Traceback::choose_in_slice(const Job& job, const Plan& plan, const Runner& runner,
                                const Evidence& evidence, Span<size_t> cases,
                                const bnet_choices& choices) {
    const Variable row = job.network.size();
    Variables chosen = plan.sliced;
    for (const Step& step : plan.steps) {
        for (size_t i = step.kept; plan.chooses(step) && i < step.loops.count; ++i) {
            chosen.push_back(plan.loops_in(step.loops)[i].variable);
        }
    }
    grow(lines_, row + 1);
    for (size_t line = 0; line < chosen.size(); ++line) lines_[chosen[line]] = line;
    lines_[row] = chosen.size();
    block_ = std::min(cases.size(), std::max(kMostRows, kStatesAtOnce / (chosen.size() + 16)));
    grow(states_, (chosen.size() + 1) * block_);
    std::iota(states(row), states(row) + block_, 0);
    for (const Variable variable : plan.sliced) {
        std::fill_n(states(variable), block_, evidence.states[variable]);
    }

    for (size_t start = 0; start < cases.size(); start += block_) {
        const Span<size_t> some = cases.part(start, std::min(block_, cases.size() - start));
        for (auto slot = static_cast<SlotId>(plan.slots.size()); slot-- > plan.first_step();) {
            if (!plan.chooses(plan.step(slot))) continue;
            choose_in_step(plan, runner, slot, some, choices.points);
            job.monitor.spend(costs::kStep * static_cast<double>(some.size()));
        }
        const auto put = choices.bytes == 1   ? store<int8_t>
                         : choices.bytes == 2 ? store<int16_t>
                                              : store<int32_t>;
        for (const Variable variable : chosen) put(states(variable), some, choices, variable);
    }
}

void Traceback::choose_in_step(const Plan& plan, const Runner& runner, SlotId slot,
                               Span<size_t> cases, const double* points) {
    const Step& step = plan.step(slot);
    const Span<Loop> loops = plan.loops_in(step.loops);
    group_by_context(loops.part(0, step.kept), cases.size());
    grow(picks_, cases.size());
    size_t scored = SIZE_MAX;
    for (const size_t index : span(grouped_).part(0, cases.size())) {
        if (contexts_[index] != scored) score(plan, runner, step, index);
        scored = contexts_[index];
        auto pick = scores_.begin();
        if (step.maximises) {
            pick = std::max_element(scores_.begin(), scores_.end());
        } else {
            const double point = uniform(bits_of(points[cases[index]]), slot);
            pick = std::upper_bound(scores_.begin(), scores_.end() - 1, point);
        }
        picks_[index] = pick - scores_.begin();
    }
    for (size_t i = loops.size(); i-- > step.kept;) {
        int32_t* line = states(loops[i].variable);
        for (size_t index = 0; index < cases.size(); ++index) {
            line[index] = static_cast<int32_t>(picks_[index] % loops[i].length);
            picks_[index] /= loops[i].length;
        }
    }
}

// Cases that agree on the kept variables share their scores. This is a counting sort on the lowest
// bits of their place in the step's result.
void Traceback::group_by_context(Span<Loop> kept, size_t count) {
    contexts_.assign(count, 0);
    for (const Loop& loop : kept) {
        const int32_t* line = states(loop.variable);
        for (size_t i = 0; i < count; ++i) contexts_[i] = contexts_[i] * loop.length + line[i];
    }
    size_t buckets = 1;
    while (buckets < std::min(count, entries(kept))) buckets *= 2;
    ends_.assign(buckets, 0);
    for (const size_t context : contexts_) ++ends_[context & (buckets - 1)];
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    grow(grouped_, count);
    for (size_t i = 0; i < count; ++i) grouped_[--ends_[contexts_[i] & (buckets - 1)]] = i;
}

// For each combination of the eliminated states: its product or, to draw from, the cumulative
// share.
void Traceback::score(const Plan& plan, const Runner& runner, const Step& step, size_t example) {
    const Span<Loop> loops = plan.loops_in(step.loops);
    const double *left = runner.values(step.left), *right = runner.values(step.right);
    for (const Loop& loop : loops.part(0, step.kept)) {
        left += states(loop.variable)[example] * loop.left;
        right += states(loop.variable)[example] * loop.right;
    }
    scores_.clear();
    for_each_entry(loops.part(step.kept, loops.size() - step.kept), [&](size_t one, size_t other) {
        scores_.push_back(runner.in_logs() ? left[one] + right[other] : left[one] * right[other]);
    });
    if (step.maximises) return;
    if (runner.in_logs()) normalise(scores_.data(), scores_.size(), true);
    std::partial_sum(scores_.begin(), scores_.end(), scores_.begin());
    const double total =
        scores_.back();  // so that the last share is exactly 1, and above any point
    for (double& share : scores_) share /= total;
}

}  // namespace bnet
