// The best parents of one child, among whichever columns come before it.
#pragma once

#include <algorithm>
#include <map>

#include "search/families.h"

namespace bnet::learning {

// Climbs from no parents, by adding, removing or exchanging one. Each set keeps its better
// neighbours, best first, so a climb among other columns mostly follows pointers.
class ParentSets {
public:
    struct Set;
    struct Move {
        double score;
        Variable added, removed;  // either may be kNone
        Set* to = nullptr;
    };
    struct Set {
        Variables parents;
        double score = 0;
        bool explored = false;
        std::vector<Move> moves;
    };
    static constexpr Variable kNone = -1;

    ParentSets(Families families, size_t most_parents, double tolerance);

    const Families& families() const { return families_; }

    template <class Allowed>
    const Set& best(Allowed allowed) {
        for (Set* set = &sets_.begin()->second;;) {
            if (!set->explored) explore(*set);
            const auto move = std::find_if(
                set->moves.begin(), set->moves.end(),
                [&](const Move& each) { return each.added == kNone || allowed(each.added); });
            if (move == set->moves.end()) return *set;
            set = move->to != nullptr ? move->to : follow(*set, *move);
        }
    }

private:
    void explore(Set& set);
    Set* follow(const Set& from, Move& move);

    Families families_;
    size_t most_parents_;
    double tolerance_;
    std::map<Variables, Set> sets_;  // the first is the empty one
};

}  // namespace bnet::learning
