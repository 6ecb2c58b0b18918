// Constant folding: the steps that no evidence reaches give the same results each time, so a plan
// that is run again keeps those that the other steps read.
#pragma once

#include <algorithm>
#include <memory>

#include "planning/plan.h"

namespace bnet {

class Constants {
public:
    // Holds none if they would take more than `room` entries.
    Constants(const Plan& plan, double room) : starts_(plan.slots.size(), kAbsent) {
        size_t size = 0;
        const auto keep = [&](SlotId slot) {
            if (slot < plan.first_step() || plan.slots[slot].varies || has(slot)) return;
            starts_[slot] = size;
            size += static_cast<size_t>(plan.slots[slot].size);
        };
        for (SlotId slot = plan.first_step(); slot < plan.slots.size(); ++slot) {
            if (!plan.slots[slot].varies) continue;
            keep(plan.step(slot).left);
            keep(plan.step(slot).right);
        }
        for (const Output& output : plan.outputs) keep(output.slot);
        if (static_cast<double>(size) <= room) values_.resize(size);
    }

    bool empty() const { return values_.empty(); }
    bool has(SlotId slot) const { return starts_[slot] != kAbsent; }
    const double* values(SlotId slot) const { return values_.data() + starts_[slot]; }

    void store(SlotId slot, const double* values, double size) {
        std::copy_n(values, static_cast<size_t>(size), values_.data() + starts_[slot]);
    }

private:
    static constexpr size_t kAbsent = SIZE_MAX;

    std::vector<size_t> starts_;  // by slot
    std::vector<double> values_;
};

// A plan's constants, which the first run to claim them works out and later ones share.
class Folding {
public:
    const Constants* ready() const { return state_ == State::ready ? constants_.get() : nullptr; }

    // True for one run, and not the first, since most plans are run only once.
    bool claim() {
        State before = state_;
        if (before >= State::claimed) return false;
        const State after = before == State::unused ? State::used : State::claimed;
        return state_.compare_exchange_strong(before, after) && after == State::claimed;
    }

    void publish(std::unique_ptr<Constants> constants) {
        constants_ = std::move(constants);
        state_ = State::ready;
    }

    double room = 0;  // in entries

private:
    enum class State : uint8_t { unused, used, claimed, ready };

    std::atomic<State> state_{State::unused};
    std::unique_ptr<Constants> constants_;
};

}  // namespace bnet
