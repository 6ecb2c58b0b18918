// The moral graph of some factors, in which variables are linked if they share one, as it changes
// under elimination. Each vertex's scores are kept up to date link by link, and every scan is of
// the shorter of two lists, so a vertex with a million neighbours costs no more than its links.
#pragma once

#include <unordered_set>

#include "basics.h"

namespace bnet {

class MoralGraph {
public:
    using Vertex = uint32_t;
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

    // Visits the vertices whose scores have changed since the last call.
    template <class Visit>
    void take_changed(Visit visit) {
        for (const Vertex vertex : changed_) {
            nodes_[vertex].changed = false;
            if (!nodes_[vertex].gone) visit(vertex);
        }
        changed_.clear();
    }

    // Drops the links to eliminated vertices as it meets them.
    template <class Visit>
    void for_neighbours(Vertex vertex, Visit visit) {
        for (uint32_t* link = &nodes_[vertex].first; *link != kNone;) {
            Link& here = links_[*link];
            if (nodes_[here.to].gone) {
                *link = here.next;
            } else {
                visit(here.to);
                link = &here.next;
            }
        }
    }

    size_t operations = 0;  // a measure of the time taken

private:
    static constexpr uint32_t kNone = UINT32_MAX;
    static constexpr size_t kDense = 2048;  // vertices, up to which links are a matrix of bits

    struct Node {
        Scores scores;
        double weight, around;  // its own weight in `fill`, and the sum of its neighbours'
        uint32_t first;
        bool gone, changed;
    };
    struct Link {
        Vertex to;
        uint32_t next;
    };

    uint64_t pair(Vertex one, Vertex other) const;
    bool linked(Vertex one, Vertex other) const;
    void link(Vertex one, Vertex other);
    void touch(Vertex vertex);

    Span<double> states_;
    Span<int32_t> bits_;
    Fill fill_ = Fill::untracked;
    std::vector<Node> nodes_;
    std::vector<Link> links_;
    std::vector<uint64_t> dense_;
    std::unordered_set<uint64_t> sparse_;
    std::vector<Vertex> changed_, clique_;
};

}  // namespace bnet
