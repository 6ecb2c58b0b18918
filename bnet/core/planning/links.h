// The links of an undirected graph: a matrix of bits if it is small, and a set for each vertex if
// not. Either way, a vertex with a million neighbours does not slow the others.
#pragma once

#include <set>

#include "basics.h"

namespace bnet {

using Vertex = uint32_t;

class Links {
public:
    void reset(size_t vertices) {
        words_ = vertices <= kDense ? vertices / 64 + 1 : 0;
        bits_.assign(vertices * words_, 0);
        sets_.clear();
        if (words_ == 0) sets_.resize(vertices);
    }

    bool has(Vertex from, Vertex to) const {
        return words_ > 0 ? (bits_[word(from, to)] & bit(to)) != 0 : sets_[from].count(to) != 0;
    }

    // Each of these two is for one direction.
    void add(Vertex from, Vertex to) {
        if (words_ > 0) {
            bits_[word(from, to)] |= bit(to);
        } else {
            sets_[from].insert(to);
        }
    }

    void remove(Vertex from, Vertex to) {
        if (words_ > 0) {
            bits_[word(from, to)] &= ~bit(to);
        } else {
            sets_[from].erase(to);
        }
    }

    // Visits in order the neighbours of both vertices, which may be the same one.
    template <class Visit>
    void for_common(Vertex one, Vertex other, Visit visit) const {
        for (size_t index = 0; index < words_; ++index) {
            uint64_t both = bits_[one * words_ + index] & bits_[other * words_ + index];
            for (; both != 0; both &= both - 1) {
                visit(static_cast<Vertex>(64 * index + __builtin_ctzll(both)));
            }
        }
        if (words_ > 0) return;
        if (sets_[one].size() > sets_[other].size()) std::swap(one, other);
        for (const Vertex vertex : sets_[one]) {
            if (one == other || has(other, vertex)) visit(vertex);
        }
    }

private:
    static constexpr size_t kDense = 4096;

    size_t word(Vertex from, Vertex to) const { return from * words_ + to / 64; }
    static uint64_t bit(Vertex vertex) { return uint64_t{1} << (vertex % 64); }

    size_t words_ = 0;  // in a row of the matrix
    std::vector<uint64_t> bits_;
    std::vector<std::set<Vertex>> sets_;
};

}  // namespace bnet
