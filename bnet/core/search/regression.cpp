#include "search/regression.h"

#include <algorithm>
#include <cmath>

#include "costs.h"

namespace bnet::learning {
namespace {

// A residual variance below this is rounding, as each column has a variance of 1. So a copy of a
// column gains a finite amount as its parent, and nothing beside it.
constexpr double kExact = 1e-10;
constexpr size_t kMostKept = 1 << 25;  // sums of products
constexpr size_t kSquares = SIZE_MAX;  // in place of a term: each column times itself
constexpr size_t kNoTerm = SIZE_MAX;

bool varies(double squares, double cases) {
    return squares > kExact * std::max(cases, 1.0);
}

}  // namespace

void Regressions::group_by(const Variables& axes) {
    Variables grouping;
    for (const Variable axis : axes) {
        if (data_.columns[axis].extent > 1) grouping.push_back(axis);
    }
    if (grouping == grouping_ && !cells_.empty()) return;
    grouping_ = grouping;
    cells_.assign(data_.weights.size(), 0);
    cell_count_ = 1;
    for (const Variable axis : grouping) {
        const Column& column = data_.columns[axis];
        const auto size = static_cast<int32_t>(column.size);
        for (size_t row = 0; row < cells_.size(); ++row) {
            const int32_t state = column.states[row];
            cells_[row] =
                cells_[row] == kBlank || state == size ? kBlank : cells_[row] * size + state;
        }
        cell_count_ *= column.size;
    }
}

// The sums of a term times each place in a row of numbers, by cell. Many families share them.
const std::vector<double>& Regressions::products(size_t term) {
    std::vector<double>& sums = products_[grouping_][term];
    if (!sums.empty()) return sums;
    const size_t width = data_.numbers_in_row;
    sums.resize(cell_count_ * width);
    for (size_t row = 0; row < cells_.size(); ++row) {
        if (cells_[row] == kBlank) continue;
        const double *numbers = data_.numbers + row * width, weight = data_.weights[row];
        double* own = &sums[cells_[row] * width];
        if (term == kSquares) {
            for (size_t i = 0; i < width; ++i) own[i] += weight * numbers[i] * numbers[i];
        } else {
            const double factor = weight * numbers[term];
            for (size_t i = 0; i < width; ++i) own[i] += factor * numbers[i];
        }
    }
    kept_ += sums.size();
    monitor_.spend(costs::kProduct * static_cast<double>(cells_.size() * width));
    return sums;
}

double Regressions::choose(const Variables& axes, const Variables& extras) {
    if (kept_ > kMostKept) {
        products_.clear();
        kept_ = 0;
    }
    group_by(axes);
    extras_ = extras;
    parents_ = axes.size() - 1;
    terms_.assign(1, 0);
    for (const Variable axis : axes) {
        if (data_.columns[axis].is_measurement()) terms_.push_back(data_.columns[axis].place);
    }
    std::vector<size_t> places = terms_;
    size_t visits = 0;
    for (const Variable extra : extras) {
        places.push_back(data_.columns[extra].place);
        visits += data_.columns[extra].others.size();
    }
    const size_t lines = terms_.size() + 1, width = places.size();
    sums_.resize(cell_count_ * lines * width);
    monitor_.spend(costs::kProduct * static_cast<double>(sums_.size() * lines));
    for (size_t line = 0; line < lines; ++line) {
        const std::vector<double>& all = products(line < terms_.size() ? terms_[line] : kSquares);
        for (size_t cell = 0; cell < cell_count_; ++cell) {
            double* own = &sums_[(cell * lines + line) * width];
            const double* whole = &all[cell * data_.numbers_in_row];
            for (size_t i = 0; i < width; ++i) own[i] = whole[places[i]];
        }
    }
    residuals_ = sums_;
    eliminate(residuals_, width, kNoTerm);
    cost_with_slope_ = cost(sums_, width, terms_.size() - 1, parents_ + 1);
    return costs::kProduct * static_cast<double>(visits * lines * lines);
}

// As in Counter, the extra's commonest state is found by subtraction.
void Regressions::sum_with(size_t index, std::vector<double>& sums) const {
    const Column& column = data_.columns[extras_[index]];
    const size_t terms = terms_.size(), width = terms + 1, block = width * width;
    const size_t size = cell_count_ * block;
    sums.assign(column.extent * size, 0);
    double* rest = &sums[column.commonest * size];
    for (size_t line = 0; line < cell_count_ * width; ++line) {
        const double* whole = &sums_[line * (terms + extras_.size())];
        std::copy_n(whole, terms, rest + line * width);
        // A blank number is 0, so the extra's own sums are already those of the rows that have it.
        sums[line * width + terms] = whole[terms + index];
    }
    std::vector<double> numbers(terms);
    for (size_t state = 0; state < column.extent; ++state) {
        if (state == column.commonest) continue;
        double* own = &sums[state * size];
        for (size_t i = column.starts[state]; i < column.starts[state + 1]; ++i) {
            const size_t row = column.others[i];
            if (cells_[row] == kBlank) continue;
            for (size_t a = 0; a < terms; ++a) {
                numbers[a] = data_.numbers[row * data_.numbers_in_row + terms_[a]];
                const double factor = data_.weights[row] * numbers[a];
                double* line = own + cells_[row] * block + a;
                for (size_t b = 0; b <= a; ++b) line[b * width] += factor * numbers[b];
            }
        }
        for (size_t i = 0; i < size; ++i) rest[i] -= own[i];
    }
    sums.resize(column.size * size);
}

// Gaussian elimination, which leaves the sums for the residuals of the child and of each extra. A
// parent that is collinear with those before it is passed over.
void Regressions::eliminate(std::vector<double>& sums, size_t width, size_t skipped) const {
    const size_t terms = terms_.size();
    for (size_t start = 0; start < sums.size(); start += (terms + 1) * width) {
        double *block = &sums[start], *squares = block + terms * width;
        for (size_t pivot = 0; pivot + 1 < terms; ++pivot) {
            const double* line = block + pivot * width;
            if (terms_[pivot] == skipped || !varies(line[pivot], block[0])) continue;
            const double inverse = 1 / line[pivot];
            for (size_t later = pivot + 1; later < terms; ++later) {
                const double factor = line[later] * inverse;
                for (size_t i = later; i < width; ++i) block[later * width + i] -= factor * line[i];
            }
            for (size_t i = terms; i < width; ++i) squares[i] -= inverse * line[i] * line[i];
        }
    }
}

// The log-likelihood from blocks after elimination. `extra` is a place along a line, or 0 for none.
double Regressions::likelihood(const std::vector<double>& sums, size_t width, size_t extra) const {
    const size_t child = terms_.size() - 1, block = (child + 2) * width;
    const auto residual = [&](size_t start) {
        const double *line = &sums[start + child * width], spread = line[width + extra];
        const bool helps = extra > 0 && varies(spread, sums[start]);
        return line[child] - (helps ? line[extra] * line[extra] / spread : 0);
    };
    double cases = 0, squares = 0, sum = 0;
    for (size_t start = 0; start < sums.size(); start += block) {
        cases += sums[start];
        squares += residual(start);
    }
    if (cases <= kExact) return 0;
    for (size_t start = 0; start < sums.size(); start += block) {
        // One more case, of the pooled variance, keeps a cell of few rows from a perfect fit.
        const double variance = (residual(start) + squares / cases) / (sums[start] + 1);
        sum -= sums[start] / 2 * std::log(std::max(variance, kExact));
    }
    return sum;
}

// Each cell has its slopes, an intercept and a variance.
double Regressions::cost(const std::vector<double>& sums, size_t width, size_t slopes,
                         size_t parents) const {
    const size_t block = (terms_.size() + 1) * width;
    double cases = 0;
    for (size_t start = 0; start < sums.size(); start += block) cases += sums[start];
    return criterion_.regression_cost(cases, sums.size() / block * (slopes + 2), parents);
}

double Regressions::score() const {
    const size_t width = terms_.size() + extras_.size();
    return likelihood(residuals_, width, 0) - cost(sums_, width, terms_.size() - 2, parents_);
}

double Regressions::score_with(size_t index) const {
    const size_t terms = terms_.size();
    return likelihood(residuals_, terms + extras_.size(), terms + index) - cost_with_slope_;
}

double Regressions::score_of(std::vector<double>& sums, size_t index, Variable omitted) const {
    const size_t terms = terms_.size();
    const bool drops_slope = omitted >= 0 && data_.columns[omitted].is_measurement();
    const bool adds_slope = data_.columns[extras_[index]].is_measurement();
    eliminate(sums, terms + 1, drops_slope ? data_.columns[omitted].place : kNoTerm);
    const size_t extra = adds_slope && omitted != extras_[index] ? terms : 0;
    const size_t slopes = terms - 2 + (adds_slope ? 1 : 0) - (drops_slope ? 1 : 0);
    return likelihood(sums, terms + 1, extra) -
           cost(sums, terms + 1, slopes, parents_ + (omitted < 0 ? 1 : 0));
}

}  // namespace bnet::learning
