#include "moral_graph.h"

#include <algorithm>

namespace bnet {

void MoralGraph::reset(Span<double> states, Span<int32_t> bits, Fill fill) {
    states_ = states;
    bits_ = bits;
    fill_ = fill;
    operations = 0;
    nodes_.resize(states.size());
    for (size_t vertex = 0; vertex < states.size(); ++vertex) {
        const double weight = fill == Fill::weighted ? states[vertex] : 1;
        nodes_[vertex] = {{0, 0, 0}, weight, 0, kNone, false, false};
    }
    links_.clear();
    changed_.clear();
    if (!sparse_.empty()) sparse_ = {};
    dense_.assign(states.size() <= kDense ? states.size() * states.size() / 64 + 1 : 0, 0);
}

inline uint64_t MoralGraph::pair(Vertex one, Vertex other) const {
    return std::min(one, other) * uint64_t{states_.size()} + std::max(one, other);
}

inline bool MoralGraph::linked(Vertex one, Vertex other) const {
    const uint64_t key = pair(one, other);
    return dense_.empty() ? sparse_.count(key) != 0 : (dense_[key / 64] >> (key % 64) & 1) != 0;
}

inline void MoralGraph::touch(Vertex vertex) {
    if (!nodes_[vertex].changed) changed_.push_back(vertex);
    nodes_[vertex].changed = true;
}

inline void MoralGraph::link(Vertex one, Vertex other) {
    if (nodes_[one].scores.degree > nodes_[other].scores.degree) std::swap(one, other);
    double common = 0;
    if (fill_ != Fill::untracked) {
        operations += nodes_[one].scores.degree;
        for_neighbours(one, [&](Vertex third) {
            if (!linked(third, other)) return;
            nodes_[third].scores.fill -= nodes_[one].weight * nodes_[other].weight;
            common += nodes_[third].weight;
            touch(third);
        });
    }
    const auto attach = [&](Vertex from, Vertex to) {
        Node& node = nodes_[from];
        node.scores.fill += nodes_[to].weight * (node.around - common);
        node.scores.bits += bits_[to];
        node.scores.degree += 1;
        node.around += nodes_[to].weight;
        links_.push_back({to, node.first});
        node.first = static_cast<uint32_t>(links_.size() - 1);
    };
    attach(one, other);
    attach(other, one);
    const uint64_t key = pair(one, other);
    if (dense_.empty()) {
        sparse_.insert(key);
    } else {
        dense_[key / 64] |= uint64_t{1} << (key % 64);
    }
}

void MoralGraph::make_clique(Span<Vertex> vertices) {
    operations += vertices.size() * vertices.size() / 2;
    for (size_t i = 1; i < vertices.size(); ++i) {
        for (size_t j = 0; j < i; ++j) {
            if (!linked(vertices[i], vertices[j])) link(vertices[i], vertices[j]);
        }
    }
}

double MoralGraph::eliminate(Vertex vertex) {
    clique_.clear();
    for_neighbours(vertex, [&](Vertex neighbour) { clique_.push_back(neighbour); });
    make_clique(span(clique_));
    Node& leaving = nodes_[vertex];
    leaving.gone = true;
    double size = states_[vertex];
    for (const Vertex neighbour : clique_) {
        Node& node = nodes_[neighbour];
        const double outside = (node.around - leaving.weight) - (leaving.around - node.weight);
        node.scores.fill -= leaving.weight * outside;
        node.scores.bits -= bits_[vertex];
        node.scores.degree -= 1;
        node.around -= leaving.weight;
        size *= states_[neighbour];
        touch(neighbour);
    }
    return size;
}

}  // namespace bnet
