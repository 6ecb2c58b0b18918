// A question is all that a plan depends on: which variables play which part. The evidence is the
// rest: their states and weights.
#pragma once

#include "network.h"

namespace bnet {

struct Question {
    bnet_task task = BNET_POSTERIOR;
    bool for_fractions = false, wants_logs = false;
    Variables observed, forced, weighted, joint, each, best;
    Variables marginals;  // that are wanted beside a gradient

    // Rows that share a plan are the states of one more variable, numbered after the network's.
    size_t rows = 0;
    Variables gathered;  // observed in every row, so each row indexes the tables by it
    Variables gappy;     // observed in some rows, so it stays, and is multiplied by an indicator

    bool wants_gradient() const { return task == BNET_GRADIENT || task == BNET_COUNTS; }
    bool needs_backward_pass() const { return !each.empty() || wants_gradient(); }
};

struct Evidence {
    std::vector<int32_t> states;  // by variable, and meaningful for those that are fixed
    std::vector<double> weights, log_weights;
    std::vector<size_t> weights_at;       // by variable
    std::vector<const int32_t*> columns;  // by variable: its state in each of the plan's rows

    // Gives a weighted variable these weights.
    void reweigh(Variable variable, Span<double> values);
};

// Checks a question in the form that bnet.h describes, and takes it apart.
void decode(const Network& network, const int32_t* message, const double* weights,
            Question& question, Evidence& evidence);

// The axes of the output about one of `each`, or of the first output if the variable is kBlank.
void output_axes(const Network& network, const Question& question, Variable variable,
                 Variables& axes);

// The number of combinations of these variables' states.
double combinations(const Network& network, const Variables& variables);

}  // namespace bnet
