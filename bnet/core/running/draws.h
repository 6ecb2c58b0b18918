// Random draws that need no elimination: of cases from tables, and of tables from counts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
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

// Draws rows of probabilities, as normalised gamma variates.
class Dirichlet {
public:
    explicit Dirichlet(uint64_t seed) : seed_(mix(seed)) {
        for (size_t i = 1; i + 1 < kLayers; ++i) {
            edges_[i + 1] = std::sqrt(-2 * std::log(kLayerArea / edges_[i] + density(edges_[i])));
        }
    }

    // `alpha` has rows of this size, as each of the tables does.
    void draw(Span<double> alpha, size_t size, size_t count, double* tables) {
        for (const double shape : alpha) require(0 <= shape && shape < kInfinity);
        for (size_t table = 0; table < count; ++table) {
            for (size_t start = 0; start < alpha.size(); start += size, tables += size) {
                double total = 0;
                for (size_t i = 0; i < size; ++i) total += tables[i] = gamma(alpha[start + i]);
                for (size_t i = 0; i < size; ++i) tables[i] /= total;
            }
        }
    }

private:
    static constexpr double kSmallest = 1e-200;  // so that underflow never rules a state out
    // A ziggurat covers the normal density with layers of equal area. The lowest has the tail.
    static constexpr size_t kLayers = 256;
    static constexpr double kTail = 3.6541528853610088, kLayerArea = 0.004928673233974658;

    static double density(double x) { return std::exp(-x * x / 2); }
    uint64_t bits() { return mix(seed_ += 0x9e3779b97f4a7c15); }  // which is SplitMix64
    double uniform() { return static_cast<double>((bits() >> 11) + 1) * 0x1p-53; }  // never 0

    // The ziggurat method (Marsaglia and Tsang, 2000).
    double normal() {
        for (;;) {
            const uint64_t own = bits();
            const double outer = edges_[own % kLayers], inner = edges_[own % kLayers + 1];
            const double x = static_cast<double>(static_cast<int64_t>(own)) * 0x1p-63 * outer;
            if (std::fabs(x) < inner) return x;
            while (own % kLayers == 0) {
                const double past = -std::log(uniform()) / kTail;
                if (uniform() < density(past)) return std::copysign(kTail + past, x);
            }
            const double floor = density(outer);
            if (floor + uniform() * (density(inner) - floor) < density(x)) return x;
        }
    }

    // Marsaglia and Tsang's method for gamma variates (2000), with their names for the numbers.
    double gamma(double alpha) {
        if (alpha == 0) return 0;
        const double d = (alpha < 1 ? alpha + 1 : alpha) - 1.0 / 3, c = 1 / std::sqrt(9 * d);
        const double scale = alpha < 1 ? d * std::pow(uniform(), 1 / alpha) : d;
        for (;;) {
            const double x = normal(), w = c * x, u = uniform(), v = (1 + w) * (1 + w) * (1 + w);
            // The first test is a bound on the second, by the series of log(1 + w).
            if ((1 - u) * (1 - std::fabs(w)) > 0.75 * d * (w * w) * (w * w) ||
                (v > 0 && std::log(u) < x * x / 2 + d * (1 - v + std::log(v)))) {
                return std::max(scale * v, kSmallest);
            }
        }
    }

    uint64_t seed_;
    // The half-width of each layer, from the lowest up. The last is 0.
    std::array<double, kLayers + 1> edges_{kLayerArea / density(kTail), kTail};
};

}  // namespace bnet
