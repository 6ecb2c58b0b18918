// Each round eliminates many variables that have few neighbours, and are not neighbours of each
// other. Plain minimum degree would work along a chain from one end, so that every answer would
// depend on all the steps after it. Rounds halve the chain, and an answer depends on only log n.
#include "gaussian/ordering.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bnet::gaussian {
namespace {

// Some equations, and the unknowns that they join. Eliminating one unknown uses up one equation.
struct Clique {
    Variables members;  // which is empty once it is merged into another, or used up
    size_t equations = 1;
};

class Rounds {
public:
    Rounds(const bnet_system& system, const Variables& needed, Monitor& monitor)
        : monitor_(monitor),
          cliques_of_(static_cast<size_t>(system.variables)),
          places_(cliques_of_.size(), -1),
          touched_(cliques_of_.size(), -1),
          seen_(cliques_of_.size()) {
        std::vector<uint8_t> is_unknown(places_.size());
        for (int64_t row = 0; row < system.rows; ++row) {
            const double* numbers = system.numbers + row * system.variables;
            for (const Variable v : needed) is_unknown[v] |= std::isnan(numbers[v]);
        }
        for (const Variable own : needed) {
            Clique clique;
            for (int64_t at = system.starts[own]; at < system.starts[own + 1]; ++at) {
                if (is_unknown[system.parents[at]]) clique.members.push_back(system.parents[at]);
            }
            if (is_unknown[own]) {
                clique.members.push_back(own);
                left_.push_back(own);
            }
            add(std::move(clique));
        }
    }

    Variables run() {
        while (!left_.empty()) round();
        return places_;
    }

private:
    void add(Clique clique) {
        if (clique.members.empty() || clique.equations == 0) return;
        for (const Variable member : clique.members) cliques_of_[member].push_back(cliques_.size());
        cliques_.push_back(std::move(clique));
    }

    size_t degree(Variable variable) {
        std::vector<size_t>& own = cliques_of_[variable];
        const auto is_gone = [&](size_t clique) { return cliques_[clique].members.empty(); };
        own.erase(std::remove_if(own.begin(), own.end(), is_gone), own.end());
        return own.size() == 1 ? 0 : neighbours(variable).size();  // with one, it joins nothing new
    }

    const Variables& neighbours(Variable variable) {
        found_.clear();
        seen_[variable] = ++search_;
        for (const size_t clique : cliques_of_[variable]) {
            for (const Variable member : cliques_[clique].members) {
                if (seen_[member] != search_) found_.push_back(member);
                seen_[member] = search_;
            }
            monitor_.spend(static_cast<double>(cliques_[clique].members.size()));
        }
        return found_;
    }

    void round() {
        std::vector<size_t> degrees;
        degrees.reserve(left_.size());
        for (const Variable variable : left_) degrees.push_back(degree(variable));
        std::vector<size_t> sorted = degrees;
        const auto quartile = sorted.begin() + static_cast<ptrdiff_t>(sorted.size() / 4);
        std::nth_element(sorted.begin(), quartile, sorted.end());

        const Variable first_place = next_place_;
        Variables later;
        for (size_t index = 0; index < left_.size(); ++index) {
            const bool is_free = touched_[left_[index]] < first_place || degrees[index] == 0;
            if (is_free && degrees[index] <= *quartile) {
                eliminate(left_[index]);
            } else {
                later.push_back(left_[index]);
            }
        }
        left_ = std::move(later);
    }

    void eliminate(Variable variable) {
        places_[variable] = next_place_++;
        Clique merged{neighbours(variable), 0};
        for (const Variable member : merged.members) touched_[member] = places_[variable];
        for (const size_t index : cliques_of_[variable]) {
            merged.equations += std::exchange(cliques_[index], Clique{{}, 0}).equations;
        }
        merged.equations -= merged.equations > 0 ? 1 : 0;
        add(std::move(merged));
    }

    Monitor& monitor_;
    std::vector<Clique> cliques_;
    std::vector<std::vector<size_t>> cliques_of_;
    Variables places_, left_;
    Variables touched_;  // the place of each variable's last neighbour to be eliminated
    Variable next_place_ = 0;
    Variables found_;
    std::vector<size_t> seen_;  // the last search for neighbours that found each variable
    size_t search_ = 0;
};

}  // namespace

Variables places_in_order(const bnet_system& system, const Variables& needed, Monitor& monitor) {
    return Rounds(system, needed, monitor).run();
}

}  // namespace bnet::gaussian
