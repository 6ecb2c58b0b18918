#include "planning/consistency.h"

namespace bnet {
namespace {

constexpr size_t kTriesPerFactor = 16;

bool is_zero(const Network& network, Factor factor, const Evidence& evidence) {
    size_t index = 0;
    for (const Variable variable : scope_of(network, factor)) {
        index = index * network.states(variable) + evidence.states[variable];
    }
    if (factor.source == Source::table) return network.table(factor.variable)[index] == 0;
    return evidence.weights[evidence.weights_at[factor.variable] + index] == 0;
}

}  // namespace

const Factors& Consistency::unproven(const Network& network, const Components& components,
                                     Evidence& evidence) {
    grow(depth_, network.size());
    unproven_.clear();
    size_t start = 0;
    for (const size_t end : components.ends) {
        const Span<Factor> factors = span(components.factors).part(start, end - start);
        if (!satisfy(network, factors, evidence)) {
            unproven_.insert(unproven_.end(), factors.begin(), factors.end());
        }
        start = end;
    }
    return unproven_;
}

Consistency::Culprits Consistency::culprits(Span<Variable> scope) const {
    Culprits found = 0;
    for (const Variable variable : scope) {
        const size_t depth = depth_[variable], age = choices_.size() - 1 - depth;
        if (depth < choices_.size() && choices_[depth].variable == variable && age < 64) {
            found |= Culprits{1} << age;
        }
    }
    return found;
}

bool Consistency::satisfy(const Network& network, Span<Factor> factors, Evidence& evidence) {
    choices_.clear();
    size_t next = 0;
    bool retrying = false;
    for (size_t tries = kTriesPerFactor * factors.size(); next < factors.size(); --tries) {
        if (tries == 0) return false;
        const Factor factor = factors[next];
        int32_t& state = evidence.states[factor.variable];
        bool holds = false;
        if (factor.introduces) {
            if (!retrying) {
                depth_[factor.variable] = choices_.size();
                append(choices_, {factor.variable, next, 0});
                state = -1;
            }
            const auto last = static_cast<int32_t>(network.states(factor.variable)) - 1;
            while (!holds && state < last) {
                ++state;
                holds = !is_zero(network, factor, evidence);
            }
        } else {
            holds = !is_zero(network, factor, evidence);
        }
        retrying = !holds;
        if (holds) {
            ++next;
            continue;
        }

        Culprits blamed = 0;
        if (factor.introduces) {  // it has no state left, so the fault lies further back
            blamed = choices_.back().conflicts;
            choices_.pop_back();
        }
        blamed |= culprits(scope_of(network, factor));
        if (blamed == 0) return false;
        const int age = __builtin_ctzll(blamed);
        choices_.resize(choices_.size() - age);
        choices_.back().conflicts |= blamed >> age >> 1;
        next = choices_.back().factor;
    }
    return true;
}

}  // namespace bnet
