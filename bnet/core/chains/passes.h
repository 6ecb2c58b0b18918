// The forward and backward passes over a sequence: the interface algorithm (Murphy, 2002).
//
// The forward message is the probability of the evidence so far, for each combination of states of
// the variables that cross to the next step. The backward message is that of the evidence to come.
// Each is scaled up by a power of 2 when it grows small.
//
// A state can still underflow beside a likelier one, as a machine's "good" does once it has failed.
// That matters only if later evidence would bring it back. So after an underflow the forward pass
// is repeated with a second message, which bounds how far any loss has been magnified. Only if the
// loss could show is the work done in logarithms, which is several times slower.
#pragma once

#include <memory>

#include "chains/program.h"

namespace bnet {

// What all the sequences share. The arrays have the first step's item, and then the later steps'.
struct ChainPlans {
    const bnet_chain& chain;
    bnet_task task;
    Variable before, after;  // whose tables stand for the messages on each side of a later step
    Variables targets;       // empty if no posterior is wanted
    std::array<Plan, 2> forward, backward;
    std::vector<size_t> starts;  // by variable: of its derivatives among the outputs
    size_t derivatives = 0;

    // The variable whose table stands for the message that a step passes on to the next.
    Variable outgoing(size_t slice) const { return slice > 0 ? after : before; }
    bool goes_back() const { return task != BNET_JOINT; }
    double time() const { return costs::kStep + forward[1].time; }  // of a step, in one pass
    double passes() const { return goes_back() ? 2 : 1; }
};

enum class Arithmetic : uint8_t { floats, bounded_floats, logarithms };

// One thread's passes, in one arithmetic.
class Passes {
public:
    // The job's monitor is told of each step.
    Passes(const Job& job, const ChainPlans& plans, Arithmetic arithmetic);

    // Does the task for a sequence. Returns false if that needs the next arithmetic.
    bool run(size_t sequence);

    // Adds the derivatives, from all the sequences that were run, to an array like the outputs.
    void collect_gradient(double* gradient) const;

private:
    struct Pass {
        Pass(const Job& job, const Plan& plan, const bnet_column* columns, bool in_logs)
            : program(job, plan, columns, in_logs) {}

        Program program;
        // The inputs: the messages from each side and, going back, this step's own forward one.
        SlotId before = kOne, after = kOne, forward = kOne;
        SlotId message = kOne, posterior = kOne, total = kOne;
    };

    void set_up_forward(size_t slice);
    void set_up_backward(size_t slice);
    bool forward();
    bool magnify_loss(Pass& pass, size_t step, double factor);
    bool backward();
    void trace_back();
    void choose(size_t step);
    // Adds the logarithm of the old scale to `log`, and returns what the floats were multiplied by.
    // That is infinite if the message is all 0, or too near it.
    double rescale(double* message, double& log);
    double scale_up(double* message, double& log);
    double normalise(double* posterior) const;
    void report();
    Position position(size_t step) const;
    double* message(size_t step) { return messages_ + (step & kept_steps_) * size_; }
    double* spare(size_t step) { return spare_ + step % 2 * size_; }
    double* posterior(size_t step) const {
        return plans_.chain.outputs + (start_ + step) * states_;
    }

    Monitor& monitor_;
    Monitor silent_;  // for the steps, since the passes report their work
    Job job_;
    const ChainPlans& plans_;
    Arithmetic arithmetic_;
    bool in_logs_;
    size_t size_, states_;  // of a message, and of the target or else 0
    size_t kept_steps_;     // a mask: every message is kept for a pass back, or else only two
    std::array<std::unique_ptr<Pass>, 2> forward_, backward_;
    Buffer storage_;
    double *spare_ = nullptr, *messages_ = nullptr;  // both in the storage
    std::vector<double> unread_;                     // for a posterior that is not wanted
    size_t largest_ = 0;  // the entry that was largest, when a message was last searched
    size_t report_every_, unreported_ = 0;  // steps
    size_t sequence_ = 0, start_ = 0, length_ = 0;
};

}  // namespace bnet
