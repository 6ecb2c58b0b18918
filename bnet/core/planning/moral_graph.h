// The moral graph of some factors, in which variables are linked if they share one, as it changes
// under elimination. Each vertex's scores are kept up to date link by link.
#pragma once

#include "planning/links.h"

namespace bnet {

class MoralGraph {
public:
    enum class Fill : uint8_t { untracked, counted, weighted };

    struct Scores {
        uint32_t degree;
        int64_t bits;  // 1024 log2 of the size of the table that its elimination would leave
        double fill;   // the links that it would add, perhaps each weighted by its ends' states
    };

    // Vertices with these numbers of states, and no links.
    void reset(Span<double> states, Span<int32_t> bits, Fill fill);
    void make_clique(Span<Vertex> vertices);

    // Links a vertex's neighbours and removes it. Returns the size of its clique's table.
    double eliminate(Vertex vertex);

    const Scores& scores(Vertex vertex) const { return nodes_[vertex].scores; }

    // Visits the vertices whose scores the last elimination changed.
    template <class Visit>
    void take_changed(Visit visit) {
        for (const Vertex vertex : changed_) {
            nodes_[vertex].changed = false;
            if (!nodes_[vertex].gone) visit(vertex);
        }
        changed_.clear();
    }

    template <class Visit>
    void for_neighbours(Vertex vertex, Visit visit) const {
        links_.for_common(vertex, vertex, visit);
    }

    size_t operations = 0;  // a measure of the time taken

private:
    struct Node {
        Scores scores;
        double weight, around;  // its own weight in `fill`, and the sum of its neighbours'
        bool gone, changed;
    };

    void link(Vertex one, Vertex other);
    void touch(Vertex vertex);

    Span<double> states_;
    Span<int32_t> bits_;
    Fill fill_ = Fill::untracked;
    std::vector<Node> nodes_;
    Links links_;
    std::vector<Vertex> changed_, clique_;
};

}  // namespace bnet
