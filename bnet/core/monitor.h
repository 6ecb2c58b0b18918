// Telling the caller how a long job is going, which is also the caller's chance to stop it.
#pragma once

#include <chrono>

#include "basics.h"
#include "costs.h"
#include "processor.h"

namespace bnet {

// For the caller's own thread. One that is made with no argument does nothing, and serves others.
class Monitor {
public:
    Monitor() = default;
    explicit Monitor(const bnet_monitor* caller)
        : caller_(caller), may_run_long_(caller != nullptr) {}

    // The next `work` that is reported makes this share of the job.
    void expect(double work, double share = 1) {
        if (work > costs::kLong && !may_run_long_) throw Failure(BNET_NEEDS_MONITOR);
        rate_ = work > 0 ? share / work : 0;
    }

    void advance(double work) {
        done_ += work * rate_;
        spend(work);
    }

    // For work that could not be foreseen, such as planning.
    void spend(double work) {
        spent_ += work;
        if (spent_ > next_look_) look();
    }

private:
    using Clock = std::chrono::steady_clock;

    void look() {
        if (spent_ > 2 * costs::kLong && !may_run_long_) throw Failure(BNET_NEEDS_MONITOR);
        next_look_ = spent_ + costs::kThreads;
        if (caller_ == nullptr || Clock::now() < next_call_) return;
        const bool lost = underflowed();  // any code may run meanwhile, and numpy clears the note
        if (caller_->progress(done_) != 0) throw Failure(BNET_STOPPED);
        lost ? note_underflow() : forget_underflow();
        next_call_ = Clock::now() + std::chrono::milliseconds(50);
    }

    const bnet_monitor* caller_ = nullptr;
    bool may_run_long_ = true;
    double done_ = 0, rate_ = 0, spent_ = 0, next_look_ = costs::kThreads;
    Clock::time_point next_call_;
};

}  // namespace bnet
