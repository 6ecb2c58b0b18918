// Elimination orders. The order decides the cost of a query, and the best is NP-hard to find. So
// several greedy rules are tried (Kjaerulff, 1990), and for longer when there is more to gain.
#pragma once

#include <functional>

#include "monitor.h"
#include "planning/moral_graph.h"
#include "planning/prune.h"

namespace bnet {

struct Order {
    Variables variables;  // those to maximise come last
    double cost = 0;      // the entries of all its cliques; infinite if it was given up
};

// How long to look for a better order.
struct Search {
    double runs = 1;           // of the forward pass, that the order will serve
    double stake = kInfinity;  // the most time that a better order could save
    bool thorough = true;      // whether to go on with noise once each rule has had a try
};

// The time of an order's forward pass. Cliques of one size can differ tenfold in it.
using Timer = std::function<double(const Order&)>;

class Orderer {
public:
    // An order for the factors' free variables, but for those that are kept.
    const Order& order(const Network& network, const Roles& roles, Span<Factor> factors,
                       Search search, const Timer& timer, Monitor& monitor);

private:
    enum class Rule : uint8_t { min_weight, weighted_min_fill, min_fill, sweep };
    enum class Stage : uint8_t { summed, maximised, kept };

    void number(const Network& network, const Roles& roles, Span<Factor> factors);
    void greedy(Rule rule, uint64_t noise, double bound, Order& order);
    void rank_by_sweep();
    uint64_t key(Vertex vertex, Rule rule, uint64_t noise) const;

    // By vertex.
    Variables variables_;
    std::vector<double> states_;
    std::vector<int32_t> bits_;
    std::vector<Stage> stages_;
    std::vector<uint32_t> ranks_;

    std::vector<Vertex> vertices_;  // by variable
    std::vector<Vertex> scopes_;
    std::vector<size_t> scope_ends_;
    std::vector<uint64_t> tournament_;
    MoralGraph graph_;
    Order best_, attempt_;
};

}  // namespace bnet
