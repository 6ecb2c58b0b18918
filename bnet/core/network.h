// A network as the core sees it: numbered variables, each with its parents and its table.
#pragma once

#include <atomic>

#include "basics.h"

namespace bnet {

class Network {
public:
    Network(int32_t variables, const int32_t* states, const int32_t* parent_counts,
            const int32_t* parents, const double* const* tables, bool lossy,
            const bnet_limits& limits);

    Variable size() const { return static_cast<Variable>(states_.size()); }
    size_t states(Variable variable) const { return states_[variable]; }
    size_t entries(Variable variable) const { return starts_[variable + 1] - starts_[variable]; }

    // Where a variable's table would start, if they all lay end to end.
    size_t start(Variable variable) const { return starts_[variable]; }

    // The axes of a variable's table, last fastest. A variable of one state is no axis, so any
    // number of them can be parents.
    Span<Variable> family(Variable variable) const {
        return {members_.data() + first_[variable], first_[variable + 1] - first_[variable]};
    }

    const double* table(Variable variable) const { return tables_[variable]; }
    const double* const* logs() const;
    void set_logs(const double* const* logs) { logs_ = logs; }

    // Whether a table is free of zeros.
    bool positive(Variable variable) const;

    bool forces(bnet_mode mode) const { return (limits.mode & mode) != 0; }

    const bool lossy;
    const bnet_limits limits;

private:
    enum class Zeros : uint8_t { unknown, none, some };

    std::vector<uint32_t> states_;
    Variables members_;
    std::vector<size_t> first_, starts_;
    std::vector<const double*> tables_;
    std::atomic<const double* const*> logs_{nullptr};
    mutable std::vector<std::atomic<Zeros>> zeros_;
};

}  // namespace bnet
