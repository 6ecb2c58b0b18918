// Counting the rows of a table of data, for the families that a search considers.
#pragma once

#include "basics.h"

namespace bnet::learning {

// A blank is one more state, the last.
struct Column {
    size_t size = 0;    // without the blank
    size_t extent = 0;  // with it, if it occurs
    std::vector<uint16_t> states;
    // The rows that are not in the commonest state, grouped by state.
    size_t commonest = 0;
    std::vector<uint32_t> others;
    std::vector<size_t> starts;
    size_t first_mark = 0;  // in a row of marks
    size_t place = 0;       // in a row of numbers

    size_t mark(size_t state) const { return first_mark + state - (state > commonest ? 1 : 0); }
    bool has_blanks() const { return extent > size; }
    bool is_measurement() const { return place > 0; }
};

struct Data {
    explicit Data(const bnet_data& given);

    std::vector<Column> columns;
    Span<double> weights;
    const double* numbers;
    size_t numbers_in_row = 1;
    double total = 0;
    size_t marks = 1;  // for each row: one that is always set, and one for each uncommon state
};

// The counts of some columns together, last one fastest, and of those with any one more.
//
// The extra column's commonest state is found by subtraction. Its other rows are visited in turn
// or, if that is dearer and no row has a weight, all the extra columns are counted in one pass: a
// row is then a byte for each uncommon state, and is added to its cell in vectors.
class Counter {
public:
    explicit Counter(const Data& data);

    // Gives the work that this takes, with that of `count_with` for all the extras.
    double choose(const Variables& columns, const Variables& extras);
    const std::vector<double>& counts() const { return counts_; }

    // The extra column's axis comes first. Threads may call this at once.
    void count_with(Variable extra, std::vector<double>& counts) const;

private:
    static constexpr size_t kLanes = 16;
    using Bytes = uint8_t __attribute__((vector_size(kLanes)));

    void mark_rows();
    void count_together();

    const Data& data_;
    bool unweighted_;
    size_t width_;  // of a row of marks, in vectors
    bool together_ = false;
    std::vector<uint32_t> cells_;  // of each row
    std::vector<double> counts_;
    std::vector<Bytes> marks_, recent_;  // by row; by cell, since they last filled up
    std::vector<uint32_t> sums_;         // by cell and mark
};

}  // namespace bnet::learning
