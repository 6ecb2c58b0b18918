#include "planning/prune.h"

namespace bnet {

void Roles::assign(const Network& network, const Question& question) {
    for (const Variable variable : used_) roles_[variable] = 0;
    used_.clear();
    grow(roles_, network.size() + 1);
    const auto give = [&](const Variables& variables, int roles) {
        for (const Variable variable : variables) add(variable, roles);
    };
    give(question.observed, fixed);
    give(question.forced, fixed | forced);
    give(question.weighted, weighted);
    give(question.gathered, gathered);
    give(question.gappy, gappy);
    give(question.joint, kept);
    give(question.best, maximised);
    add(network.size(), kept);  // the rows
}

void Pruner::ancestral(const Network& network, const Question& question, Roles& roles,
                       Factors& found) {
    found.clear();
    stack_.clear();
    const auto enter = [&](Variable variable) {
        if (roles.has(variable, Roles::visited)) return;
        roles.add(variable, Roles::visited);
        append(stack_, {variable, 0});
    };
    const auto search = [&](Variable start) {
        for (enter(start); !stack_.empty();) {
            const Variable variable = stack_.back().variable;
            const bool has_table = !roles.has(variable, Roles::forced);
            const Span<Variable> family = network.family(variable);
            if (has_table && stack_.back().next < family.size()) {
                enter(family[stack_.back().next++]);
                continue;
            }
            stack_.pop_back();
            if (has_table) append(found, {variable, Source::table, roles.free(variable)});
            if (roles.has(variable, Roles::weighted)) append(found, {variable, Source::weights});
            if (roles.has(variable, Roles::gappy)) append(found, {variable, Source::indicator});
        }
    };
    for (const Variables* known :
         {&question.observed, &question.weighted, &question.gathered, &question.gappy}) {
        for (const Variable variable : *known) search(variable);
    }
    for (const Variables* asked : {&question.joint, &question.best, &question.each}) {
        for (const Variable variable : *asked) {
            if (network.states(variable) > 1) search(variable);
        }
    }
}

// Union-find, with path halving.
uint32_t Pruner::find(uint32_t index) {
    while (components_[index].leader != index) {
        components_[index].leader = components_[components_[index].leader].leader;
        index = components_[index].leader;
    }
    return index;
}

void Pruner::separate(const Network& network, const Question& question, const Roles& roles,
                      Factors& factors, Components& cut_off) {
    const auto count = static_cast<uint32_t>(factors.size());
    grow(components_, count);
    grow(home_, network.size());
    for (uint32_t index = 0; index < count; ++index) {
        const Factor factor = factors[index];
        const bool is_table = factor.source == Source::table;
        const bool doubtful =
            is_table ? !network.positive(factor.variable) : factor.source == Source::weights;
        Component& joined = components_[index] = {index, 1, false, doubtful};
        if (is_table) home_[factor.variable] = index;
        for (const Variable variable : scope_of(network, factor)) {
            if (!roles.free(variable)) continue;
            Component& other = components_[find(home_[variable])];
            if (other.leader == index) continue;
            other.leader = index;
            joined.size += other.size;
            joined.doubtful |= other.doubtful;
        }
    }
    for (const Variables* asked : {&question.joint, &question.each}) {
        for (const Variable variable : *asked) {
            if (network.states(variable) > 1 && roles.free(variable)) {
                components_[find(home_[variable])].asked = true;
            }
        }
    }

    // A counting sort by component. From here on, `size` is where its next factor goes.
    uint32_t end = 0, left = 0;
    cut_off.ends.clear();
    for (uint32_t index = 0; index < count; ++index) {
        Component& component = components_[index];
        if (component.leader != index || component.asked || !component.doubtful) continue;
        cut_off.ends.push_back(end + component.size);
        component.size = end;
        end = static_cast<uint32_t>(cut_off.ends.back());
    }
    cut_off.factors.resize(end);
    for (uint32_t index = 0; index < count; ++index) {
        Component& component = components_[find(index)];
        if (component.asked) {
            factors[left++] = factors[index];
        } else if (component.doubtful) {
            cut_off.factors[component.size++] = factors[index];
        }
    }
    factors.resize(left);
}

}  // namespace bnet
