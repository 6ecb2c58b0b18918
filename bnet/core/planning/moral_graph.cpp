#include "planning/moral_graph.h"

namespace bnet {

void MoralGraph::reset(Span<double> states, Span<int32_t> bits, Fill fill) {
    states_ = states;
    bits_ = bits;
    fill_ = fill;
    operations = 0;
    nodes_.resize(states.size());
    for (size_t vertex = 0; vertex < states.size(); ++vertex) {
        const double weight = fill == Fill::weighted ? states[vertex] : 1;
        nodes_[vertex] = {{0, 0, 0}, weight, 0, false, false};
    }
    links_.reset(states.size());
    changed_.clear();
}

inline void MoralGraph::touch(Vertex vertex) {
    if (!nodes_[vertex].changed) changed_.push_back(vertex);
    nodes_[vertex].changed = true;
}

inline void MoralGraph::link(Vertex one, Vertex other) {
    double common = 0;
    if (fill_ != Fill::untracked) {
        links_.for_common(one, other, [&](Vertex third) {
            ++operations;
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
        links_.add(from, to);
    };
    attach(one, other);
    attach(other, one);
    operations += 4;
}

void MoralGraph::make_clique(Span<Vertex> vertices) {
    operations += vertices.size() * vertices.size() / 2;
    for (size_t i = 1; i < vertices.size(); ++i) {
        for (size_t j = 0; j < i; ++j) {
            if (!links_.has(vertices[i], vertices[j])) link(vertices[i], vertices[j]);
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
        links_.remove(neighbour, vertex);
        touch(neighbour);
    }
    return size;
}

}  // namespace bnet
