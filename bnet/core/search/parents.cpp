#include "search/parents.h"

#include <utility>

namespace bnet::learning {

ParentSets::ParentSets(Families families, size_t most_parents, double tolerance)
    : families_(std::move(families)), most_parents_(most_parents), tolerance_(tolerance) {
    sets_[{}].score = families_.score({});
}

void ParentSets::explore(Set& set) {
    const auto offer = [&](double score, Variable added, Variable removed) {
        if (score > set.score + tolerance_) set.moves.push_back({score, added, removed});
    };
    const auto offer_each = [&](const Variables& kept, Variable removed) {
        const std::vector<double>& scores = families_.extended(kept);
        for (size_t place = 0; place < scores.size(); ++place) {
            offer(scores[place], families_.candidates()[place], removed);
        }
    };
    if (set.parents.size() + families_.required().size() < most_parents_) {
        offer_each(set.parents, kNone);
    }
    for (const Variable parent : set.parents) {
        const Variables kept = without(set.parents, parent);
        // A slope costs so little that adding one and then removing another serves as well.
        if (!families_.is_regression()) offer_each(kept, parent);
        offer(families_.score(kept), kNone, parent);
    }
    std::stable_sort(set.moves.begin(), set.moves.end(),
                     [](const Move& a, const Move& b) { return a.score > b.score; });
    set.explored = true;
}

ParentSets::Set* ParentSets::follow(const Set& from, Move& move) {
    Variables parents = move.removed == kNone ? from.parents : without(from.parents, move.removed);
    if (move.added != kNone) parents = with(parents, move.added);
    const auto [entry, is_new] = sets_.try_emplace(parents);
    if (is_new) {
        entry->second.parents = parents;
        entry->second.score = move.score;
    }
    return move.to = &entry->second;
}

}  // namespace bnet::learning
