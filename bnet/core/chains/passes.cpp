#include "chains/passes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "processor.h"
#include "running/run.h"

namespace bnet {
namespace {

// A message is scaled up once all its entries are below this: seldom, and yet far from underflow.
constexpr double kSmallMessage = 0x1p-128;
// An underflow loses at most about 1e-308. These keep its effect on a posterior under 1e-160.
constexpr double kMostMagnified = 1e110, kLeastTotal = 1e-130;

// The axes of a variable's own distribution. One with a single state has none.
Span<Variable> own_axis(const Network& network, const Variable& variable) {
    return {&variable, network.states(variable) > 1 ? size_t{1} : 0};
}

}  // namespace

Passes::Passes(const Job& job, const ChainPlans& plans, Arithmetic arithmetic)
    : monitor_(job.monitor),
      job_{job.network, silent_, job.team},
      plans_(plans),
      arithmetic_(arithmetic),
      in_logs_(arithmetic == Arithmetic::logarithms),
      size_(job.network.entries(plans.before)),
      states_(plans.targets.empty() ? 0 : job.network.states(plans.targets[0])),
      kept_steps_(plans.goes_back() ? SIZE_MAX : 1),
      unread_(states_),
      report_every_(static_cast<size_t>(1 + costs::kThreads / plans.time())) {
    for (const size_t slice : {0, 1}) {
        set_up_forward(slice);
        if (plans.goes_back()) set_up_backward(slice);
    }
}

void Passes::set_up_forward(size_t slice) {
    const Network& network = job_.network;
    forward_[slice] =
        std::make_unique<Pass>(job_, plans_.forward[slice], plans_.chain.columns, in_logs_);
    Pass& pass = *forward_[slice];
    pass.before = pass.program.input(plans_.before);
    pass.message = pass.program.output(0, network.family(plans_.outgoing(slice)));
    if (states_ > 0 && !plans_.goes_back()) {
        pass.posterior = pass.program.output(0, own_axis(network, plans_.targets[slice]));
    }
    pass.program.finish();
}

// The outputs of a backward plan are its total, then for a later step the derivative by the forward
// message (which is the backward message), and then the posterior or the other derivatives.
void Passes::set_up_backward(size_t slice) {
    const bool explains = plans_.task == BNET_EXPLANATION;
    const Plan& plan = explains ? plans_.forward[slice] : plans_.backward[slice];
    backward_[slice] = std::make_unique<Pass>(job_, plan, plans_.chain.columns, in_logs_);
    Pass& pass = *backward_[slice];
    Program& program = pass.program;
    pass.before = program.input(slice > 0 ? plans_.before : kBlank);
    pass.after = program.input(plans_.outgoing(slice));
    pass.forward = program.input(kBlank);
    if (explains) {
        program.want_choices();
        return program.finish();
    }
    const Variable outgoing = plans_.outgoing(slice);
    const Span<Variable> crossing = job_.network.family(outgoing);
    if (states_ > 0 && std::count(crossing.begin(), crossing.end(), plans_.targets[slice]) > 0) {
        // The two messages give its posterior, with no need to work the step forward again.
        pass.posterior = program.product(pass.forward, pass.after, outgoing, plans_.targets[slice]);
    } else if (states_ > 0) {
        pass.posterior = program.output(1 + slice, own_axis(job_.network, plans_.targets[slice]));
    } else {
        program.want_gradient(1 + slice);
        pass.total = program.output(0, {});
    }
    pass.message =
        slice > 0 ? program.output(1, job_.network.family(plans_.before)) : program.input(kBlank);
    program.finish();
}

bool Passes::run(size_t sequence) {
    const bnet_chain& chain = plans_.chain;
    sequence_ = sequence;
    start_ = chain.starts[sequence];
    length_ = chain.starts[sequence + 1] - start_;
    const size_t kept = plans_.goes_back() ? length_ : 2;
    // One huge page of memory is quicker to get than an eighth as much in small pages.
    constexpr size_t kHugePage = Buffer::kHugePage / sizeof(double);
    const size_t entries = (2 + kept) * size_;
    spare_ = storage_.reserve(
        static_cast<double>(entries > kHugePage / 8 ? std::max(entries, kHugePage) : entries));
    messages_ = spare_ + 2 * size_;
    if (!forward()) return false;
    if (!plans_.goes_back() || chain.logs[sequence] == -kInfinity) return true;
    if (plans_.task != BNET_EXPLANATION) return backward();
    trace_back();
    return true;
}

void Passes::collect_gradient(double* gradient) const {
    for (const std::unique_ptr<Pass>& pass : backward_) {
        if (pass) pass->program.collect_gradient(plans_.starts.data(), gradient);
    }
}

inline Position Passes::position(size_t step) const {
    return {sequence_, start_ + step - (step > 0 ? 1 : 0), start_ + step};
}

BNET_INLINE void Passes::report() {
    if (++unreported_ < report_every_) return;
    monitor_.advance(plans_.time() * static_cast<double>(unreported_));
    unreported_ = 0;
}

BNET_INLINE double Passes::rescale(double* message, double& log) {
    return !in_logs_ && message[largest_] > kSmallMessage ? 1 : scale_up(message, log);
}

double Passes::scale_up(double* message, double& log) {
    largest_ = std::max_element(message, message + size_) - message;
    const double top = message[largest_];
    if (in_logs_ ? top == -kInfinity : top < kLeastTotal) return kInfinity;
    if (in_logs_) {
        for (size_t i = 0; i < size_; ++i) message[i] -= top;
        log += top;
    }
    if (in_logs_ || top > kSmallMessage) return 1;
    const int exponent = std::ilogb(top) + 1;
    const double factor = std::ldexp(1, -exponent);
    for (size_t i = 0; i < size_; ++i) message[i] *= factor;
    log += exponent * std::log(2.0);
    return factor;
}

// Makes a posterior of its joint probabilities. In floats, it returns their total.
BNET_INLINE double Passes::normalise(double* posterior) const {
    if (in_logs_) return bnet::normalise(posterior, states_, true) ? 1 : 0;
    const double total = std::reduce(posterior, posterior + states_, 0.0);
    for (size_t i = 0; i < states_; ++i) posterior[i] /= total;
    return total;
}

bool Passes::forward() {
    const bool is_plain = arithmetic_ == Arithmetic::floats;
    const bool filters = states_ > 0 && !plans_.goes_back();
    double log = 0;
    forget_underflow();
    for (size_t step = 0; step < length_; ++step) {
        Pass& pass = *forward_[step > 0 ? 1 : 0];
        if (step > 0) pass.program.point(pass.before, message(step - 1));
        pass.program.point(pass.message, message(step));
        if (filters) pass.program.point(pass.posterior, posterior(step));
        pass.program.run(position(step));
        const double factor = rescale(message(step), log);
        if (factor == kInfinity) {
            plans_.chain.logs[sequence_] = -kInfinity;
            plans_.chain.possible_steps[sequence_] = static_cast<int64_t>(step);
            return in_logs_;  // only logarithms tell the impossible from the very rare
        }
        if (filters) normalise(posterior(step));
        if (is_plain && factor != 1 && underflowed()) return false;
        if (arithmetic_ == Arithmetic::bounded_floats && !magnify_loss(pass, step, factor)) {
            return false;
        }
        report();
    }
    const double* last = message(length_ - 1);
    const bool explains = plans_.task == BNET_EXPLANATION;
    log += explains ? log_total(std::max_element(last, last + size_), 1, in_logs_)
                    : log_total(last, size_, in_logs_);
    plans_.chain.logs[sequence_] = log;
    return !(is_plain && underflowed());
}

// Takes the bound on each entry's loss through the same step as the message, and adds the loss that
// this step could bring. The unit is the most that one step can lose.
bool Passes::magnify_loss(Pass& pass, size_t step, double factor) {
    double* const loss = spare(step);
    if (step == 0) {
        std::fill_n(loss, size_, 0);
    } else {
        pass.program.point(pass.before, spare(step - 1));
        pass.program.point(pass.message, loss);
        if (pass.posterior != kOne) pass.program.point(pass.posterior, unread_.data());
        pass.program.run(position(step));
    }
    double most = 0;
    for (size_t i = 0; i < size_; ++i) most = std::max(most, loss[i] = (loss[i] + 1) * factor);
    return most < kMostMagnified;
}

bool Passes::backward() {
    double *later = spare(0), *earlier = spare(1);
    std::fill_n(later, size_, in_logs_ ? 0 : 1);
    for (size_t step = length_; step-- > 0; std::swap(later, earlier)) {
        Pass& pass = *backward_[step > 0 ? 1 : 0];
        double total = 0, log = 0;
        if (step > 0) pass.program.point(pass.before, message(step - 1));
        pass.program.point(pass.after, later);
        pass.program.point(pass.message, earlier);
        if (states_ > 0) {
            pass.program.point(pass.forward, message(step));
            pass.program.point(pass.posterior, posterior(step));
            pass.program.run(position(step));
            total = normalise(posterior(step));
        } else {
            pass.program.point(pass.total, &total);
            pass.program.run(position(step));
            const double weight = plans_.chain.weights[sequence_];
            pass.program.add_gradient(position(step), weight, total);
        }
        if (!in_logs_ && total < kLeastTotal) return false;
        if (step > 0) rescale(earlier, log);
        report();
    }
    return true;
}

// A step is run again as far as its choices need, which for a hidden Markov model is not at all.
BNET_INLINE void Passes::choose(size_t step) {
    Pass& pass = *backward_[step > 0 ? 1 : 0];
    if (step > 0) pass.program.point(pass.before, message(step - 1));
    pass.program.run(position(step));
    pass.program.choose(position(step));
    report();
}

// Viterbi's traceback. Each choice must wait for the last, which leaves the processor mostly idle.
// So a few stretches of the sequence are traced by turns, each from a guess at the states that end
// it. Each is then traced again from the true states, until that meets the path that it had.
void Passes::trace_back() {
    constexpr size_t kStretches = 4;
    const bnet_column* columns = plans_.chain.columns;
    std::vector<Loop> crossing;
    Address entry;  // of a message, that the states in the step before stand for
    size_t stride = size_;
    for (const Variable variable : job_.network.family(plans_.before)) {
        crossing.push_back({variable, static_cast<uint32_t>(job_.network.states(variable)), 0, 0});
        entry.terms.push_back({columns[variable], stride /= crossing.back().length});
    }
    const double* last = message(length_ - 1);
    const size_t best = std::max_element(last, last + size_) - last;
    const size_t stretch = length_ / kStretches;
    write_states(span(crossing), best, columns, position(length_));
    for (size_t index = 1; index < kStretches && stretch > 0; ++index) {
        write_states(span(crossing), best, columns, position(index * stretch));
    }

    for (size_t step = length_; step-- > kStretches * stretch;) choose(step);
    for (size_t offset = stretch; offset-- > 0;) {
        for (size_t index = kStretches; index-- > 0;) choose(index * stretch + offset);
    }
    for (size_t index = kStretches; --index > 0;) {
        for (size_t step = index * stretch; step-- > 0;) {
            const size_t guessed = entry.at(position(step));
            choose(step);
            if (entry.at(position(step)) == guessed) break;
        }
    }
}

}  // namespace bnet
