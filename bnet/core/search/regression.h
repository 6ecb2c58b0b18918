// The scores of a measurement's families: a linear regression on its numeric parents, for each
// combination of the states of its discrete ones.
//
// A regression needs only sums of products. Its terms are 1, the numeric parents and the child. A
// block of sums has a line for each term, and then a line of squares. Along a line come the terms,
// and then the extra columns that might be added. Each cell of the discrete parents has a block.
#pragma once

#include <map>

#include "monitor.h"
#include "search/counting.h"
#include "search/criterion.h"

namespace bnet::learning {

class Regressions {
public:
    Regressions(const Data& data, const Criterion& criterion, Monitor& monitor)
        : data_(data), criterion_(criterion), monitor_(monitor) {}

    // The child is the last axis. Gives the work that `sum_with` would take for all the extras.
    double choose(const Variables& axes, const Variables& extras);

    // The score of the chosen family, and that with the extra at this index. The extra must be a
    // measurement with no blanks.
    double score() const;
    double score_with(size_t index) const;

    // The blocks for any one extra, on the rows that have it. Its axis comes first. Threads may
    // call this at once.
    void sum_with(size_t index, std::vector<double>& sums) const;

    // The score from such blocks, which it uses up. If a parent is `omitted`, its axis must have
    // been summed out.
    double score_of(std::vector<double>& sums, size_t index, Variable omitted = -1) const;

private:
    void group_by(const Variables& axes);
    const std::vector<double>& products(size_t term);
    void eliminate(std::vector<double>& sums, size_t width, size_t skipped) const;
    double likelihood(const std::vector<double>& sums, size_t width, size_t extra) const;
    double cost(const std::vector<double>& sums, size_t width, size_t slopes, size_t parents) const;

    const Data& data_;
    const Criterion& criterion_;
    Monitor& monitor_;
    Variables grouping_;          // the axes that split the rows, or have blanks
    std::vector<int32_t> cells_;  // of each row, or kBlank
    size_t cell_count_ = 0;
    std::map<Variables, std::map<size_t, std::vector<double>>> products_;  // by grouping and term
    size_t kept_ = 0;                                                      // numbers in those

    Variables extras_;
    size_t parents_ = 0;
    std::vector<size_t> terms_;  // their places in a row of numbers
    std::vector<double> sums_, residuals_;
    double cost_with_slope_ = 0;
};

}  // namespace bnet::learning
