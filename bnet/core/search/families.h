// The scores of a child's sets of parents. Each is counted once, and kept.
//
// Rows in which a parent is blank cannot be counted. Scoring the others alone would favour a parent
// with many blanks, and filling the blanks in would hide its link. So a set scores as the set with
// one parent less, plus what that parent gains on the rows that have them all. The best such parent
// counts. With no blanks, this is the usual score.
#pragma once

#include <map>

#include "monitor.h"
#include "search/counting.h"
#include "search/criterion.h"
#include "search/regression.h"
#include "team.h"

namespace bnet::learning {

// What all the children share.
struct Scorer {
    Scorer(const bnet_data& given, Monitor& its_monitor);

    struct Scratch {
        Variables axes;
        std::vector<double> counts, margin;
    };

    const Data data;
    const Criterion criterion;
    Monitor& monitor;
    Counter counter;
    Regressions regressions;
    Team team;
    std::vector<Scratch> scratch;  // for each member
    size_t sets = 0;               // that have been extended
};

// A set of parents is sorted, and leaves out the required ones, which every set has.
class Families {
public:
    Families(Scorer& scorer, Variable child, Variables required, Variables candidates);

    const Variables& required() const { return required_; }
    const Variables& candidates() const { return candidates_; }
    bool is_regression() const { return scorer_.data.columns[child_].is_measurement(); }

    // Keeps only the candidates that do best alone.
    void shortlist(size_t most);

    double score(const Variables& parents);

    // With each candidate added. It is -infinity for one that is there already, or whose table
    // would be too large to be worth counting.
    const std::vector<double>& extended(const Variables& parents);

private:
    double cells_of(const Variables& axes) const;
    bool is_worth_counting(const Variables& axes, double own_cells, Variable extra) const;
    std::vector<double> count_extended(const Variables& parents);
    Variables axes_of(const Variables& parents) const;

    Scorer& scorer_;
    Variable child_;
    Variables required_, candidates_;
    double least_score_ = 0;  // that of the required parents alone
    std::map<Variables, std::vector<double>> extended_;
};

Variables with(Variables set, Variable added);
Variables without(Variables set, Variable removed);

}  // namespace bnet::learning
