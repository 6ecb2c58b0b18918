#include "question.h"

#include <algorithm>
#include <cmath>

namespace bnet {

void Evidence::reweigh(Variable variable, Span<double> values) {
    size_t at = weights_at[variable];
    for (const double value : values) {
        require(value >= 0 && value <= 1);
        weights[at] = value;
        log_weights[at++] = std::log(value);
    }
}

void decode(const Network& network, const int32_t* message, const double* weights,
            Question& question, Evidence& evidence) {
    const int32_t task = *message++, flags = *message++;
    require(task >= BNET_POSTERIOR && task <= BNET_COUNTS);
    question.task = static_cast<bnet_task>(task);
    question.for_fractions = (flags & BNET_FOR_FRACTIONS) != 0;
    question.wants_logs = (flags & BNET_WANTS_LOGS) != 0;

    const auto lists = {&question.observed, &question.forced, &question.weighted,
                        &question.joint,    &question.each,   &question.best};
    const int32_t* next = message + lists.size();
    for (Variables* list : lists) {
        const int32_t count = *message++;
        require(count >= 0);
        list->assign(next, next + count);
        next += count;
        for (const Variable variable : *list) require(variable >= 0 && variable < network.size());
    }

    grow(evidence.states, network.size() + 1);
    for (Variables* list : {&question.observed, &question.forced}) {
        for (const Variable variable : *list) {
            require(static_cast<size_t>(*next) < network.states(variable));
            evidence.states[variable] = *next++;
        }
    }

    size_t used = 0;
    for (const Variable variable : question.weighted) {
        const size_t states = network.states(variable);
        grow(evidence.weights_at, network.size());
        grow(evidence.weights, used + states);
        grow(evidence.log_weights, used + states);
        evidence.weights_at[variable] = used;
        evidence.reweigh(variable, {weights + used, states});
        used += states;
    }

    // The order in which findings are given must not change the plan.
    for (Variables* list : {&question.observed, &question.forced, &question.weighted}) {
        std::sort(list->begin(), list->end());
    }
}

void output_axes(const Network& network, const Question& question, Variable variable,
                 Variables& axes) {
    const bool gradient = question.wants_gradient();
    axes.clear();
    if (variable != kBlank) {
        const Span<Variable> own =
            gradient ? network.family(variable) : Span<Variable>{&variable, 1};
        for (const Variable axis : own) {
            if (network.states(axis) > 1) axes.push_back(axis);
        }
    }
    for (const Variable axis : question.joint) {
        const bool repeats = gradient && std::find(axes.begin(), axes.end(), axis) != axes.end();
        if (network.states(axis) > 1 && !repeats) axes.push_back(axis);
    }
    if (variable == kBlank && question.rows > 0) axes.push_back(network.size());
}

double combinations(const Network& network, const Variables& variables) {
    double count = 1;
    for (const Variable variable : variables) {
        count *= static_cast<double>(network.states(variable));
    }
    return count;
}

}  // namespace bnet
