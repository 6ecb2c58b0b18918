// The best parents of one child, among whichever columns come before it.
#pragma once

#include <algorithm>
#include <bitset>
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

    // Where a climb ended. It ends there again unless one of the columns that it asked about moves.
    struct Climb {
        const Set* set = nullptr;
        std::bitset<128> asked;  // columns share a bit if they are more, which only wastes a climb

        bool depends_on(Variable column) const { return asked[column % asked.size()]; }
    };

    template <class Allowed>
    Climb best(Allowed allowed) {
        Climb climb;
        const auto is_open = [&](const Move& move) {
            if (move.added != kNone) climb.asked[move.added % climb.asked.size()] = true;
            return move.added == kNone || allowed(move.added);
        };
        for (Set* set = &sets_.begin()->second;;) {
            if (!set->explored) explore(*set);
            const auto move = std::find_if(set->moves.begin(), set->moves.end(), is_open);
            if (move == set->moves.end()) return {set, climb.asked};
            Set* next = move->to != nullptr ? move->to : follow(*set, *move);
            // Where columns are nearly collinear, a set's score can depend on how it was reached.
            if (next->score > set->score) {
                set = next;
            } else {
                set->moves.erase(move);
            }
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
