#include "planning/slicing.h"

#include <cmath>
#include <map>

namespace bnet {

Variable best_slice(const Network& network, const Roles& roles, const Plan& plan,
                    const std::vector<SlotId>& crowd) {
    struct Shares {
        double entries = 0, cost = 0;  // of the slots, and of the steps, that hold a variable
    };
    std::map<Variable, Shares> candidates;
    double entries = 0;
    for (const SlotId slot : crowd) {
        entries += plan.slots[slot].size;
        for (const Axis& axis : plan.axes_of(slot)) {
            candidates[axis.variable].entries += plan.slots[slot].size;
        }
    }
    for (const Step& step : plan.steps) {
        for (const Loop& loop : plan.loops_in(step.loops)) {
            const auto found = candidates.find(loop.variable);
            if (found != candidates.end()) found->second.cost += step.size;
        }
    }

    Variable best = kBlank;
    double least = kInfinity;
    for (const auto& [variable, shares] : candidates) {
        // A maximum of sums is not a sum of maxima, so an explanation fixes only its own variables.
        if (plan.task == BNET_EXPLANATION && !roles.has(variable, Roles::maximised)) continue;
        if (variable == network.size()) continue;
        // The steps that hold the variable do the same work in all. The others are done over again.
        const auto states = static_cast<double>(network.states(variable));
        const double growth = states - (states - 1) * shares.cost / plan.cost;
        const double saving = -std::log1p(-shares.entries / entries * (1 - 1 / states));
        const double price = (std::log(growth) + 0.05) / saving;
        if (price < least) {
            least = price;
            best = variable;
        }
    }
    return best;
}

}  // namespace bnet
