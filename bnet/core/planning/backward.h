// The backward pass (Darwiche, 2003), planned as more steps of the same kind.
//
// A slot's adjoint is the derivative of the answer by each of its entries: the product of all the
// other factors, summed down to that slot's variables. A slot times its adjoint is the joint
// probability of its variables and the evidence. The kept variables are carried along.
#pragma once

#include "planning/builder.h"

namespace bnet {

class Backward {
public:
    // Adds the steps and the outputs that follow the answer: marginals, or gradient.
    void differentiate(const Network& network, const Question& question, SlotId answer,
                       Builder& builder);

private:
    static constexpr uint32_t kNone = UINT32_MAX;

    struct Wanted {
        Variable variable;
        SlotId slot;    // the one that its output comes from, and then that output
        uint32_t next;  // that comes from the same slot
        bool is_marginal = false;
    };

    void want_marginals(const Variables& variables, SlotId answer, const Plan& plan);
    void want_gradient(const Question& question, const Plan& plan);

    std::vector<Wanted> wanted_;
    std::vector<SlotId> holders_;  // by variable
    std::vector<double> prices_;   // by variable

    // By slot.
    std::vector<uint32_t> first_;
    std::vector<uint8_t> needed_;
    std::vector<SlotId> adjoints_;

    Variables axes_;
};

}  // namespace bnet
