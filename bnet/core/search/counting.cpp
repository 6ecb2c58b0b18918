#include "search/counting.h"

#include <algorithm>
#include <numeric>

#include "costs.h"

namespace bnet::learning {
namespace {

constexpr double kCancelled = 1e-11;    // a difference that is this share of its terms is rounding
constexpr double kMostBytes = 1 << 28;  // of the marks, and of their sums

Column read_column(Span<int32_t> states, int32_t size) {
    require(0 < size && size < UINT16_MAX);
    Column column;
    column.size = size;
    column.states.reserve(states.size());
    std::vector<size_t> rows(column.size + 1);
    for (const int32_t state : states) {
        require(kBlank <= state && state < size);
        column.states.push_back(static_cast<uint16_t>(state == kBlank ? size : state));
        ++rows[column.states.back()];
    }
    column.extent = column.size + (rows.back() > 0 ? 1 : 0);
    column.commonest = std::max_element(rows.begin(), rows.end()) - rows.begin();
    rows[column.commonest] = 0;
    column.starts.resize(rows.size() + 1);
    std::partial_sum(rows.begin(), rows.end(), column.starts.begin() + 1);
    column.others.resize(column.starts.back());
    std::vector<size_t> next = column.starts;
    for (size_t row = 0; row < states.size(); ++row) {
        const size_t state = column.states[row];
        if (state != column.commonest) column.others[next[state]++] = static_cast<uint32_t>(row);
    }
    return column;
}

}  // namespace

Data::Data(const bnet_data& given)
    : weights{given.weights, static_cast<size_t>(given.rows)}, numbers(given.numbers) {
    require(0 < given.rows && given.rows <= UINT32_MAX && given.columns > 0);
    for (const double weight : weights) {
        require(0 <= weight && weight < kInfinity);
        total += weight;
    }
    for (Variable index = 0; index < given.columns; ++index) {
        const Span<int32_t> states{given.states + index * weights.size(), weights.size()};
        columns.push_back(read_column(states, given.sizes[index]));
        columns.back().first_mark = marks;
        marks += columns.back().extent - 1;
        if (given.places[index] == 0) continue;
        columns.back().place = numbers_in_row++;
        require(given.sizes[index] == 1 && given.places[index] + size_t{1} == numbers_in_row);
    }
}

Counter::Counter(const Data& data)
    : data_(data),
      unweighted_(
          std::all_of(data.weights.begin(), data.weights.end(), [](double w) { return w == 1; })),
      width_((data.marks + kLanes - 1) / kLanes) {}

double Counter::choose(const Variables& columns, const Variables& extras) {
    const size_t rows = data_.weights.size();
    const Column& first = data_.columns[columns[0]];
    size_t cells = first.extent;
    cells_.assign(first.states.begin(), first.states.end());
    for (const Variable variable : span(columns).part(1, columns.size() - 1)) {
        const Column& column = data_.columns[variable];
        const auto extent = static_cast<uint32_t>(column.extent);
        for (size_t row = 0; row < rows; ++row) {
            cells_[row] = cells_[row] * extent + column.states[row];
        }
        cells *= extent;
    }
    counts_.assign(cells, 0);

    size_t visits = rows;
    for (const Variable extra : extras) visits += data_.columns[extra].others.size();
    const double apart = costs::kVisit * static_cast<double>(visits);
    const double together = costs::marking(static_cast<double>(rows), static_cast<double>(cells),
                                           static_cast<double>(width_));
    const auto bytes = static_cast<double>(std::max(rows, 4 * cells) * width_ * kLanes);
    together_ = unweighted_ && together < apart && bytes <= kMostBytes;
    if (together_) {
        count_together();
    } else {
        for (size_t row = 0; row < rows; ++row) counts_[cells_[row]] += data_.weights[row];
    }
    return together_ ? together : apart;
}

void Counter::mark_rows() {
    const size_t rows = data_.weights.size();
    marks_.assign(rows * width_, Bytes{});
    for (size_t row = 0; row < rows; ++row) marks_[row * width_][0] = 1;
    for (const Column& column : data_.columns) {
        for (const uint32_t row : column.others) {
            const size_t mark = column.mark(column.states[row]);
            marks_[row * width_ + mark / kLanes][mark % kLanes] = 1;
        }
    }
}

void Counter::count_together() {
    if (marks_.empty()) mark_rows();
    const size_t width = width_, cells = counts_.size();
    recent_.assign(cells * width, Bytes{});
    sums_.assign(cells * width * kLanes, 0);
    Bytes* const recent = recent_.data();
    const auto empty_out = [&](size_t cell) {
        auto* bytes = reinterpret_cast<uint8_t*>(recent + cell * width);
        uint32_t* sums = &sums_[cell * width * kLanes];
        for (size_t mark = 0; mark < width * kLanes; ++mark) sums[mark] += bytes[mark];
        std::fill_n(bytes, width * kLanes, 0);
    };
    const Bytes* marks = marks_.data();
    for (const size_t cell : cells_) {
        Bytes* line = recent + cell * width;
        if (line[0][0] == UINT8_MAX) empty_out(cell);
        for (size_t i = 0; i < width; ++i) line[i] += marks[i];
        marks += width;
    }
    for (size_t cell = 0; cell < cells; ++cell) {
        if (recent[cell * width][0] > 0) empty_out(cell);
        counts_[cell] = sums_[cell * width * kLanes];
    }
}

void Counter::count_with(Variable extra, std::vector<double>& counts) const {
    const Column& column = data_.columns[extra];
    const size_t cells = counts_.size();
    counts.assign(column.extent * cells, 0);
    double* rest = counts.data() + column.commonest * cells;
    std::copy(counts_.begin(), counts_.end(), rest);
    for (size_t state = 0; state < column.extent; ++state) {
        if (state == column.commonest) continue;
        double* own = counts.data() + state * cells;
        if (together_) {
            const uint32_t* sums = &sums_[column.mark(state)];
            for (size_t cell = 0; cell < cells; ++cell) own[cell] = sums[cell * width_ * kLanes];
        } else {
            for (size_t i = column.starts[state]; i < column.starts[state + 1]; ++i) {
                const uint32_t row = column.others[i];
                own[cells_[row]] += data_.weights[row];
            }
        }
        for (size_t cell = 0; cell < cells; ++cell) rest[cell] -= own[cell];
    }
    for (size_t cell = 0; cell < cells; ++cell) {
        rest[cell] = rest[cell] > kCancelled * counts_[cell] ? rest[cell] : 0;
    }
}

}  // namespace bnet::learning
