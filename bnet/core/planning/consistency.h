// Showing that evidence is possible, without working out its probability.
//
// One assignment under which no factor is 0 is proof enough, and is usually found at once. The
// search is conflict-directed backjumping (Prosser, 1993). It soon gives up, and proves nothing
// by failing.
#pragma once

#include "planning/prune.h"

namespace bnet {

class Consistency {
public:
    // The factors of the components that were not shown to be possible. Overwrites the states of
    // their free variables.
    const Factors& unproven(const Network& network, const Components& components,
                            Evidence& evidence);

private:
    // The 64 latest choices, with the lowest bit for the latest.
    using Culprits = uint64_t;

    struct Choice {
        Variable variable;
        size_t factor;
        Culprits conflicts;
    };

    bool satisfy(const Network& network, Span<Factor> factors, Evidence& evidence);
    Culprits culprits(Span<Variable> scope) const;

    std::vector<Choice> choices_;
    std::vector<size_t> depth_;  // by variable: its place among the choices, if it has one
    Factors unproven_;
};

}  // namespace bnet
