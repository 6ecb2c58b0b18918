// Pruning: which factors a question needs.
//
// A barren variable, with nothing asked or known at or below it, sums to 1 and is left out. What
// the evidence cuts off from the targets (d-separation) only scales a posterior, and matters just
// in that it could be 0.
#pragma once

#include "question.h"

namespace bnet {

enum class Source : uint8_t { table, weights, indicator };

struct Factor {
    Variable variable;
    Source source;
    bool introduces = false;  // it is the table of a free variable
};

using Factors = std::vector<Factor>;

inline Span<Variable> scope_of(const Network& network, Factor factor) {
    const Span<Variable> family = network.family(factor.variable);
    if (factor.source == Source::table) return family;
    const size_t own = network.states(factor.variable) > 1 ? 1 : 0;
    return family.part(family.size() - own, own);
}

// The parts that variables play in one question.
class Roles {
public:
    enum Role : uint16_t {
        fixed = 1,  // observed, forced or sliced: an offset into a table, and not an axis
        forced = 2,
        gathered = 4,
        weighted = 8,
        gappy = 16,
        kept = 32,
        maximised = 64,
        visited = 128
    };

    void assign(const Network& network, const Question& question);
    bool has(Variable variable, int roles) const { return (roles_[variable] & roles) != 0; }
    bool free(Variable variable) const { return !has(variable, fixed | gathered); }

    void add(Variable variable, int roles) {
        if (roles_[variable] == 0) used_.push_back(variable);
        roles_[variable] |= roles;
    }

private:
    std::vector<uint16_t> roles_;
    Variables used_;  // so that a small question costs little in a large network
};

// Connected components, each with parents before children.
struct Components {
    Factors factors;
    std::vector<size_t> ends;
};

class Pruner {
public:
    // The factors of all that is asked or known, and of its ancestors. Parents come first.
    void ancestral(const Network& network, const Question& question, Roles& roles, Factors& found);

    // Leaves the factors that are joined to a target. Of the others, those in a component that
    // could be 0 go to `cut_off`.
    void separate(const Network& network, const Question& question, const Roles& roles,
                  Factors& factors, Components& cut_off);

private:
    struct Visit {
        Variable variable;
        uint32_t next;  // member of its family
    };
    struct Component {
        uint32_t leader, size;
        bool asked, doubtful;
    };

    uint32_t find(uint32_t index);

    std::vector<Visit> stack_;
    std::vector<Component> components_;  // by factor
    std::vector<uint32_t> home_;         // by variable: the index of its table
};

}  // namespace bnet
