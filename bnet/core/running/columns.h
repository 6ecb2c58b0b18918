// The columns of some cases, checked, and each known by what it holds.
#pragma once

#include <algorithm>

#include "question.h"

namespace bnet {

// A column that is all blank, or about a fixed variable, is left out.
class Columns {
public:
    Columns(const Network& network, const Question& question, const bnet_cases& cases)
        : rows(cases.rows) {
        std::vector<bool> taken(network.size());
        for (const Variables* list : {&question.observed, &question.forced, &question.joint}) {
            for (const Variable variable : *list) taken[variable] = true;
        }
        for (int32_t column = 0; column < cases.columns; ++column) {
            const Variable variable = cases.variables[column];
            require(variable >= 0 && variable < network.size());
            const int32_t* states = cases.states + column * cases.rows;
            int32_t least = INT32_MAX, most = kBlank;
            for (size_t row = 0; row < rows; ++row) {
                least = std::min(least, states[row]);
                most = std::max(most, states[row]);
            }
            require(least >= kBlank && most < static_cast<int32_t>(network.states(variable)));
            if (most == kBlank || taken[variable] || network.states(variable) == 1) continue;
            taken[variable] = true;
            all.push_back({variable, states, least == kBlank});
        }
        // Parents are mostly numbered first, and are then found without a search.
        std::sort(all.begin(), all.end(), [](const Column& one, const Column& other) {
            return one.variable < other.variable;
        });
    }

    struct Column {
        Variable variable;
        const int32_t* states;
        bool gappy;
    };

    const size_t rows;
    std::vector<Column> all;
};

}  // namespace bnet
