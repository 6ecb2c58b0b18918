// The score of one table of counts: BIC, AIC, BDeu, K2 or the likelihood alone.
#pragma once

#include "basics.h"

namespace bnet::learning {

class Criterion {
public:
    explicit Criterion(const bnet_data& given);

    // The counts have a row for each combination of the parents' states, of this length.
    double operator()(const std::vector<double>& counts, size_t states) const;

    // What each free parameter surely costs, with so many cases.
    double cost(double cases) const;

    // What all the parameters and links of a measurement cost. BDeu and K2 count as BIC here.
    double regression_cost(double cases, size_t parameters, size_t parents) const;

private:
    int32_t kind_;
    double extra_cost_, link_cost_;
    bool whole_;                      // whether the weights are, and so the counts
    std::vector<double> count_logs_;  // n log n, for the small whole numbers
};

}  // namespace bnet::learning
