#include "search/criterion.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bnet::learning {
namespace {

constexpr double kPriorCases = 10;  // BDeu's equivalent sample size
// Past this count, going through the rows takes far longer than working out the logarithms.
constexpr int64_t kListedCounts = 1 << 16;
// Links among this many columns are too few for chance to add any, and so cost nothing themselves.
constexpr int32_t kFewColumns = 10;
constexpr double kFewestSpare = 1e-3;  // cases beyond the parameters, which keeps a cost finite

// Below e² cases BIC would cost less than AIC, and with one case nothing.
double bic_cost(double cases) {
    return std::max(std::log(std::max(cases, 1.0)) / 2, 1.0);
}

// By Stirling's series. std::lgamma writes a global, and so is not for threads.
double log_gamma(double x) {
    double product = 1;
    while (x < 10) product *= x++;
    const double square = 1 / (x * x);
    const double series = (1.0 / 12 - square * (1.0 / 360 - square / 1260)) / x;
    return (x - 0.5) * std::log(x) - x + 0.9189385332046727 + series - std::log(product);
}

// The probability of the counts under a Dirichlet prior with this much in each cell.
double marginal_likelihood(const std::vector<double>& counts, size_t states, double prior) {
    const double row_prior = prior * static_cast<double>(states);
    const double empty_cell = log_gamma(prior), empty_row = log_gamma(row_prior);
    double sum = 0;
    for (size_t start = 0; start < counts.size(); start += states) {
        double total = 0;
        for (const double count : span(counts).part(start, states)) {
            if (count > 0) sum += log_gamma(count + prior) - empty_cell;
            total += count;
        }
        if (total > 0) sum -= log_gamma(total + row_prior) - empty_row;
    }
    return sum;
}

}  // namespace

Criterion::Criterion(const bnet_data& given)
    : kind_(given.score),
      extra_cost_(given.extra_cost),
      link_cost_(std::log(std::max(given.columns - kFewColumns, 1))) {
    require(BNET_LIKELIHOOD <= kind_ && kind_ <= BNET_K2 && extra_cost_ >= 0);
    whole_ = std::all_of(given.weights, given.weights + given.rows,
                         [](double weight) { return weight == std::floor(weight); });
    count_logs_.resize(std::min(given.rows, kListedCounts) + 1);
    for (size_t count = 1; count < count_logs_.size(); ++count) {
        count_logs_[count] = static_cast<double>(count) * std::log(static_cast<double>(count));
    }
}

double Criterion::cost(double cases) const {
    if (kind_ == BNET_BIC) return extra_cost_ + bic_cost(cases);
    return extra_cost_ + (kind_ == BNET_AIC ? 1 : 0);
}

// A slope is so cheap that BIC would let chance link one pair of columns in a few hundred. So a
// link also pays for naming its parent, as in the extended BIC (Chen and Chen, 2008). As in the
// corrected AIC, the cost soars as the parameters come to be as many as the cases.
double Criterion::regression_cost(double cases, size_t parameters, size_t parents) const {
    const auto count = static_cast<double>(parameters);
    const double links = link_cost_ * static_cast<double>(parents);
    const double plain = kind_ == BNET_LIKELIHOOD || kind_ == BNET_AIC
                             ? count * cost(cases)
                             : count * (extra_cost_ + bic_cost(cases)) + links;
    return plain * cases / std::max(cases - count, kFewestSpare);
}

double Criterion::operator()(const std::vector<double>& counts, size_t states) const {
    const bool is_bayesian = kind_ == BNET_BDEU || kind_ == BNET_K2;
    const double prior = kind_ == BNET_K2 ? 1 : kPriorCases / static_cast<double>(counts.size());
    double sum = is_bayesian ? marginal_likelihood(counts, states, prior) : 0, cases = 0;
    for (size_t start = 0; start < counts.size(); start += states) {
        const Span<double> row = span(counts).part(start, states);
        const double total = std::reduce(row.begin(), row.end());
        cases += total;
        if (total == 0 || is_bayesian) continue;
        // Looking the counts up takes most of the time, so it is checked once for the whole row.
        const bool listed = whole_ && total < static_cast<double>(count_logs_.size());
        const auto count_log = [&](double count) {
            if (listed) return count_logs_[static_cast<int32_t>(count)];
            return count > 0 ? count * std::log(count) : 0;
        };
        double own = -count_log(total);
        for (const double count : row) own += count_log(count);
        sum += own;
    }
    const size_t rows = counts.size() / states;
    return sum - static_cast<double>(rows * (states - 1)) * cost(cases);
}

}  // namespace bnet::learning
