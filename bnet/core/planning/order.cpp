#include "planning/order.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "costs.h"

namespace bnet {
namespace {

constexpr uint64_t kLast = UINT64_MAX;  // the key of a vertex that is not to be eliminated
constexpr int kRules = 4, kAttempts = 256;
constexpr double kShare = 0.125;  // of an order's time, to spend in looking for a better one
constexpr double kLeeway = 1.25;  // an order with this many more entries may still be quicker
constexpr double kLongestSearch = 5e8;

// A binary tree in which each node is the lesser of its children. The leaves are the second half.
void update_tournament(std::vector<uint64_t>& tree, size_t leaf, uint64_t key) {
    for (size_t node = tree.size() / 2 + leaf; node > 0; node /= 2) {
        tree[node] = key;
        key = std::min(key, tree[node ^ 1]);
    }
}

}  // namespace

const Order& Orderer::order(const Network& network, const Roles& roles, Span<Factor> factors,
                            Search search, const Timer& timer, Monitor& monitor) {
    number(network, roles, factors);
    greedy(Rule::min_weight, 0, costs::kHopeless, best_);
    const auto effort = [&] {
        return static_cast<double>(3 * graph_.operations + 60 * variables_.size());
    };
    const int least = network.forces(BNET_AS_IF_LARGE) ? kRules + 2 : 1;
    const double out_of_reach = std::min(1e3 * network.limits.work, costs::kHopeless);
    double spent = effort(), time = best_.cost;
    const auto worth_more = [&] {
        return spent + effort() < kShare * std::min(time * search.runs, search.stake);
    };
    const auto time_of = [&](const Order& order) {
        if (order.cost > out_of_reach) return order.cost;
        spent += costs::kPlanning / 2 * static_cast<double>(factors.size());
        return timer(order);
    };
    if (least == 1 && !worth_more()) return best_;

    time = time_of(best_);
    for (int attempt = 1; attempt < (search.thorough ? kAttempts : kRules); ++attempt) {
        const bool plain = attempt < kRules;
        if (attempt >= least && !worth_more()) break;
        if (!plain && (spent > kLongestSearch || best_.cost > out_of_reach)) break;
        const auto rule = static_cast<Rule>(plain ? attempt : 1 + attempt % 2);
        const double reach = rule == Rule::sweep ? costs::kHopeless : out_of_reach;
        greedy(rule, plain ? 0 : attempt, std::min(kLeeway * best_.cost, reach), attempt_);
        spent += effort();
        monitor.spend(effort());
        if (attempt_.cost == kInfinity) continue;
        if (const double its_time = time_of(attempt_); its_time < time) {
            time = its_time;
            std::swap(best_, attempt_);
        }
    }
    return best_;
}

// Makes a vertex of each free variable.
void Orderer::number(const Network& network, const Roles& roles, Span<Factor> factors) {
    grow(vertices_, network.size());
    variables_.clear();
    states_.clear();
    bits_.clear();
    stages_.clear();
    scopes_.clear();
    scope_ends_.clear();
    for (const Factor factor : factors) {
        if (factor.source != Source::table) continue;  // which links nothing
        for (const Variable own : network.family(factor.variable)) {
            if (!roles.free(own)) continue;
            // `vertices_` is never cleared, so an entry counts only if it leads back.
            const bool is_known =
                vertices_[own] < variables_.size() && variables_[vertices_[own]] == own;
            scopes_.push_back(is_known ? vertices_[own] : static_cast<Vertex>(variables_.size()));
            if (is_known) continue;
            vertices_[own] = static_cast<Vertex>(variables_.size());
            variables_.push_back(own);
            states_.push_back(static_cast<double>(network.states(own)));
            bits_.push_back(
                static_cast<int32_t>(1024 * std::log2(static_cast<float>(states_.back()))));
            stages_.push_back(roles.has(own, Roles::kept)        ? Stage::kept
                              : roles.has(own, Roles::maximised) ? Stage::maximised
                                                                 : Stage::summed);
        }
        scope_ends_.push_back(scopes_.size());
    }
}

// The stage, the score and the vertex in one number. The lowest goes next.
inline uint64_t Orderer::key(Vertex vertex, Rule rule, uint64_t noise) const {
    if (stages_[vertex] == Stage::kept) return kLast;
    const MoralGraph::Scores& scores = graph_.scores(vertex);
    const auto bits = static_cast<double>(scores.bits);
    double score = 0;
    if (rule == Rule::sweep) {
        score = ranks_[vertex];
    } else if (rule == Rule::min_weight) {
        score = scores.degree > 1 ? bits : 0;
    } else if (noise == 0) {
        score = scores.fill + bits * 1e-6;
    } else {
        score = scores.fill * (1 + uniform(noise, vertex + (uint64_t{scores.degree} << 32)) / 2);
    }
    const auto narrow = static_cast<float>(score > 0 ? score : 0);
    uint32_t ordered = 0;  // the bits of positive floats sort as the floats do
    std::memcpy(&ordered, &narrow, sizeof ordered);
    return static_cast<uint64_t>(stages_[vertex]) << 63 | uint64_t{ordered} << 32 | vertex;
}

// Gives up once the order costs more than `bound`.
void Orderer::greedy(Rule rule, uint64_t noise, double bound, Order& order) {
    using Fill = MoralGraph::Fill;
    const Fill fill = rule == Rule::weighted_min_fill ? Fill::weighted
                      : rule == Rule::min_fill        ? Fill::counted
                                                      : Fill::untracked;
    graph_.reset(span(states_), span(bits_), fill);
    size_t start = 0;
    for (const size_t end : scope_ends_) {
        graph_.make_clique(span(scopes_).part(start, end - start));
        start = end;
    }
    if (rule == Rule::sweep) rank_by_sweep();

    const size_t count = variables_.size();
    tournament_.assign(2 * std::max<size_t>(count, 1), kLast);
    for (Vertex vertex = 0; vertex < count; ++vertex) {
        tournament_[count + vertex] = key(vertex, rule, noise);
    }
    for (size_t node = count; node-- > 1;) {
        tournament_[node] = std::min(tournament_[2 * node], tournament_[2 * node + 1]);
    }

    order.variables.clear();
    order.cost = 0;
    while (tournament_[1] != kLast) {
        const auto vertex = static_cast<Vertex>(tournament_[1]);
        const bool hopeless = graph_.scores(vertex).degree > std::ilogb(costs::kHopeless);
        order.cost += hopeless ? kInfinity : graph_.eliminate(vertex);
        if (order.cost > bound) {
            order.cost = kInfinity;
            return;
        }
        order.variables.push_back(variables_[vertex]);
        update_tournament(tournament_, vertex, kLast);
        graph_.take_changed(
            [&](Vertex other) { update_tournament(tournament_, other, key(other, rule, noise)); });
    }
}

// Crosses the graph in one front, as Cuthill and McKee (1969) do. On a grid, the greedy rules do
// far worse.
void Orderer::rank_by_sweep() {
    const size_t count = variables_.size();
    std::vector<Vertex> starts(count), front;
    std::iota(starts.begin(), starts.end(), 0);
    std::stable_sort(starts.begin(), starts.end(), [&](Vertex one, Vertex other) {
        return graph_.scores(one).degree < graph_.scores(other).degree;
    });
    std::vector<uint8_t> crossings(count, 0);
    const auto cross = [&](Vertex start) {
        const uint8_t mark = ++crossings[start];
        front.assign(1, start);
        for (size_t next = 0; next < front.size(); ++next) {
            graph_.for_neighbours(front[next], [&](Vertex vertex) {
                if (crossings[vertex] != mark) front.push_back(vertex);
                crossings[vertex] = mark;
            });
        }
    };
    ranks_.resize(count);
    uint32_t rank = 0;
    for (const Vertex start : starts) {
        if (crossings[start] != 0) continue;
        cross(start);
        cross(front.back());  // where a first crossing ends is an edge of the graph
        for (const Vertex vertex : front) ranks_[vertex] = rank++;
    }
}

}  // namespace bnet
