// Forward sampling: drawing each variable from its table, once its parents have their states.
#pragma once

#include <algorithm>
#include <numeric>

#include "running/workspace.h"

namespace bnet {

// As std::upper_bound, but with no branch on the point, since none could be predicted.
inline size_t locate(const double* bounds, size_t size, double point) {
    constexpr size_t kFew = 8;  // bounds, which are quicker to count than to halve
    size_t first = 0, passed = 0;
    for (; size > kFew; size -= size / 2) {
        first += size / 2 * static_cast<size_t>(bounds[first + size / 2 - 1] <= point);
    }
    for (size_t i = 0; i + 1 < size; ++i) passed += bounds[first + i] <= point ? 1 : 0;
    return first + passed;
}

template <class State>
void forward_sample(const Job& job, const Variables& order, const bnet_choices& choices,
                    double (*next_point)(void*), void* source) {
    const Network& network = job.network;
    const size_t cases = choices.cases;
    const auto line = [&](Variable v) { return static_cast<State*>(choices.states) + v * cases; };
    std::vector<double> bounds;  // for each row of a table, its cumulative probabilities
    std::vector<uint32_t> rows;  // the row that each case's parents pick
    job.monitor.expect(static_cast<double>(order.size() * cases));
    for (const Variable variable : order) {
        job.monitor.advance(static_cast<double>(cases));
        State* const own = line(variable);
        if (std::find(own, own + cases, kBlank) == own + cases) continue;
        const size_t size = network.states(variable);
        bounds.assign(network.table(variable), network.table(variable) + network.entries(variable));
        for (double* row = bounds.data(); row < bounds.data() + bounds.size(); row += size) {
            const double total = *(std::partial_sum(row, row + size, row) - 1);
            for (size_t i = 0; i < size; ++i) row[i] /= total;  // so that the last is exactly 1
        }
        rows.assign(cases, 0);
        for (const Variable parent : network.family(variable)) {
            if (parent == variable) continue;
            const auto extent = static_cast<uint32_t>(network.states(parent));
            const State* states = line(parent);
            for (size_t i = 0; i < cases; ++i) rows[i] = rows[i] * extent + states[i];
        }
        for (size_t i = 0; i < cases; ++i) {
            const size_t state = locate(&bounds[rows[i] * size], size, next_point(source));
            if (own[i] == kBlank) own[i] = static_cast<State>(state);
        }
    }
}

}  // namespace bnet
