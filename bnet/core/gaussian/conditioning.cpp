// The posterior is kept as a triangular system, in which each unknown has one equation that gives
// it in terms of those later in the order. The model's equations are rotated into that one at a
// time. In a network's terms, each rotation reverses an arc (Shachter and Kenley, 1989).
#include "gaussian/conditioning.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "gaussian/ordering.h"
#include "gaussian/rotation.h"
#include "gaussian/sweep.h"
#include "gaussian/tails.h"

namespace bnet::gaussian {
namespace {

constexpr double kCancelled = 1e-13;  // a sum that is this share of its terms is only rounding
constexpr double kAgreement = 1e-10;  // likewise, for numbers that an exact equation ties together
constexpr double kEpsilon = 0x1p-52;
constexpr double kMostMagnified = 1e6;  // so that rounding moves no unknown by much over 1e-10 sds
constexpr double kFarPast = 1e3;        // times the size of the numbers that were given
constexpr double kMostLost = 1e-8;      // the share of an answer or its sd that may be rounding
// Items with the same case and the same blanks share their rotations, up to so many at a time.
constexpr int64_t kMostTogether = 256, kMostConstants = 1 << 22;

struct Term {
    Variable place;  // in the order of elimination
    double coefficient;
};

// The equation at one place of the triangle: its own unknown plus these later terms is a constant
// plus normal noise. The constants differ between items, and are kept apart.
struct Pivot {
    std::vector<Term> terms;
    double variance = 0;
    // How far an error of 1 in its unknown would move that or any earlier one, in their own sds.
    double sensitivity = 0;
};

// A sum of terms that is being worked on. It gives them up in the order of their places.
class Sum {
public:
    explicit Sum(size_t places) : coefficients_(places), sizes_(places, -1) {}

    bool empty() const { return places_.empty(); }
    const Variables& places() const { return places_; }

    double operator[](Variable place) const {
        const bool is_rounding = std::abs(coefficients_[place]) < kCancelled * sizes_[place];
        return is_rounding ? 0 : coefficients_[place];
    }

    void add(Variable place, double coefficient) {
        if (sizes_[place] < 0) {
            sizes_[place] = 0;
            places_.push_back(place);
            std::push_heap(places_.begin(), places_.end(), std::greater<>());
        }
        coefficients_[place] += coefficient;
        sizes_[place] += std::abs(coefficient);
    }

    Term take_first() {
        std::pop_heap(places_.begin(), places_.end(), std::greater<>());
        const Term first{places_.back(), (*this)[places_.back()]};
        places_.pop_back();
        coefficients_[first.place] = 0;
        sizes_[first.place] = -1;
        return first;
    }

private:
    Variables places_;  // a heap
    std::vector<double> coefficients_;
    std::vector<double> sizes_;  // the absolute values that went into each, or -1 if it has no term
};

// How much of an unknown's spread comes from the noise of the triangle's equation at some place.
struct Loading {
    Variable place;
    double sd;
};

double covariance(const std::vector<Loading>& first, const std::vector<Loading>& second) {
    double total = 0;
    auto other = second.begin();
    for (const Loading& own : first) {
        while (other != second.end() && other->place < own.place) ++other;
        if (other != second.end() && other->place == own.place) total += own.sd * other->sd;
    }
    return total;
}

// The variables that are asked for or known, and their ancestors. No other can change an answer.
Variables needed_variables(const bnet_system& system, const bnet_moments& moments) {
    std::vector<uint8_t> is_needed(static_cast<size_t>(system.variables));
    for (int64_t asked = 0; asked < moments.count; ++asked) is_needed[moments.variables[asked]] = 1;
    for (int64_t row = 0; row < system.rows; ++row) {
        const double* numbers = system.numbers + row * system.variables;
        for (size_t v = 0; v < is_needed.size(); ++v) is_needed[v] |= !std::isnan(numbers[v]);
    }
    Variables needed;
    for (auto own = static_cast<Variable>(system.variables); own-- > 0;) {
        if (!is_needed[own]) continue;
        needed.push_back(own);
        for (int64_t at = system.starts[own]; at < system.starts[own + 1]; ++at) {
            is_needed[system.parents[at]] = 1;
        }
    }
    return {needed.rbegin(), needed.rend()};
}

class Triangle {
public:
    Triangle(const bnet_system& system, const bnet_moments& moments, Variables needed,
             Monitor& monitor)
        : system_(system),
          moments_(moments),
          monitor_(monitor),
          needed_(std::move(needed)),
          planned_(places_in_order(system, needed_, monitor)),
          places_(planned_.size()),
          front_room_(1 + *std::max_element(planned_.begin(), planned_.end())),
          pivots_(2 * static_cast<size_t>(front_room_)),
          loadings_(static_cast<size_t>(moments.pairs > 0 ? moments.count : 0)),
          sum_(pivots_.size()),
          mixed_(pivots_.size()) {}

    // Answers `count` items from the `first`, which must have the same case and the same blanks.
    void solve(int64_t first, int64_t count) {
        first_ = first;
        constants_.resize(static_cast<size_t>(count));
        sizes_.resize(constants_.size());
        grow(pivot_constants_, pivots_.size() * constants_.size());
        grow(centres_, static_cast<size_t>(front_room_) * constants_.size());
        front_ = front_room_;
        largest_ = 0;
        int64_t asked = 0;
        for (const Variable variable : needed_) {
            while (asked < moments_.count && moments_.after[asked] <= variable) read(asked++);
            add(variable);
        }
        if (moments_.noise != nullptr) add_noise();
        for (; asked < moments_.count; ++asked) read(asked);
        for (int64_t pair = 0; pair < moments_.pairs; ++pair) {
            const int32_t* ends = moments_.paired + 2 * pair;
            const double found = covariance(loadings_[ends[0]], loadings_[ends[1]]);
            spend(loadings_[ends[0]].size());
            for (size_t item = 0; item < constants_.size(); ++item) {
                row(moments_.covariances, moments_.pairs, item)[pair] = found;
            }
        }
    }

private:
    template <class Value>
    Value* row(Value* matrix, int64_t width, size_t item) const {
        return matrix + (first_ + static_cast<int64_t>(item)) * width;
    }

    double number(Variable variable, size_t item) const {
        return system_.numbers[*row(system_.row_of, 1, item) * system_.variables + variable];
    }

    bool is_unknown(Variable variable) const { return std::isnan(number(variable, 0)); }

    double* centres_of(Variable variable) {
        return &centres_[static_cast<size_t>(planned_[variable]) * constants_.size()];
    }

    double* constants_at(Variable place) {
        return &pivot_constants_[static_cast<size_t>(place) * constants_.size()];
    }

    void spend(size_t terms) {
        const double work = costs::kEntry * static_cast<double>(terms + 1);
        monitor_.spend(work + static_cast<double>(constants_.size()));
        work_ += work;
        if (work_ > system_.most_work || entries_ * sizeof(Term) > system_.most_memory) {
            throw Failure(BNET_TOO_LARGE);
        }
    }

    void start_equation(double constant, double variance) {
        variance_ = variance;
        carried_ = 0;
        std::fill(constants_.begin(), constants_.end(), constant);
        std::fill(sizes_.begin(), sizes_.end(), std::abs(constant));
    }

    // A known number goes into the constants, and so does an unknown's centre.
    void add_term(Variable variable, double coefficient) {
        const bool is_known = !is_unknown(variable);
        if (!is_known) sum_.add(places_[variable], coefficient);
        for (size_t item = 0; item < constants_.size(); ++item) {
            const double value = is_known ? number(variable, item) : centres_of(variable)[item];
            add_constant(item, -coefficient * value);
        }
    }

    void add_constant(size_t item, double amount) {
        constants_[item] += amount;
        sizes_[item] += std::abs(amount);
    }

    // Starts a variable's equation, with all but its own term.
    void start_law(Variable variable, const double* parameters) {
        start_equation(parameters[0], parameters[1] * parameters[1]);
        const int64_t start = system_.starts[variable];
        for (int64_t at = start; at < system_.starts[variable + 1]; ++at) {
            add_term(system_.parents[at], -parameters[2 + at - start]);
        }
        spend(sum_.places().size());
    }

    // Rotates a variable's equation into the triangle. If the variable is unknown, that fills its
    // place. If not, no term is left in the end, and the constant is the error of its prediction.
    void add(Variable variable) {
        const int64_t offset =
            system_.offsets[system_.case_of[first_] * system_.variables + variable];
        require(offset >= 0 || !is_unknown(variable));
        if (offset < 0) return;
        if (is_unknown(variable)) {
            start_law(variable, system_.parameters + offset);
            place(variable);
        }
        start_law(variable, system_.parameters + offset);
        add_term(variable, 1);
        largest_ = std::max(largest_, *std::max_element(sizes_.begin(), sizes_.end()));
        while (!sum_.empty()) {
            const Term lead = sum_.take_first();
            if (is_unknown(variable) && lead.place == places_[variable]) return settle(lead.place);
            if (lead.coefficient != 0) rotate(lead);
        }
        weigh(moments_.part_of[variable]);
    }

    // Predicts an unknown from its law, which is in hand. That gives its centre, and its place.
    //
    // In the planned place, each earlier unknown would be put in terms of it. If it hardly depends
    // on one, as the end of an exact decay hardly depends on its start, that would magnify rounding
    // without bound. It then takes a place ahead of them all, which reverses nothing.
    void place(Variable variable) {
        const Variable planned = front_room_ + planned_[variable];
        double sensitivity = 0;
        while (!sum_.empty()) {
            const Term lead = sum_.take_first();
            if (lead.coefficient == 0) continue;
            substitute(lead);
            if (const Pivot& pivot = pivots_[lead.place];
                lead.place < planned && pivot.variance > 0) {
                const double gain = std::abs(lead.coefficient) * (pivot.variance / variance_);
                sensitivity = std::max(sensitivity, gain * pivot.sensitivity);
            }
        }
        std::copy(constants_.begin(), constants_.end(), centres_of(variable));
        const double sd = std::sqrt(variance_);
        const double size =
            sd + kEpsilon * *std::max_element(sizes_.begin(), sizes_.end()) + kLeastSd;
        const bool is_safe = sensitivity * size < kMostMagnified;
        places_[variable] = is_safe ? planned : --front_;
        pivots_[places_[variable]].sensitivity = std::max(is_safe ? sensitivity : 0, 1 / size);
    }

    // Makes the equation in hand a pivot. No pivot had its unknown, whose coefficient is still 1.
    void settle(Variable place) {
        Pivot& pivot = pivots_[place];
        entries_ -= static_cast<double>(pivot.terms.size());
        pivot.terms.clear();
        while (!sum_.empty()) {
            const Term term = sum_.take_first();
            if (term.coefficient == 0) continue;
            // Exact steps that are all at the front would make a long path for each to follow.
            if (term.place < front_room_ && pivots_[term.place].variance == 0) {
                substitute(term);
            } else {
                append(pivot.terms, term);
            }
        }
        entries_ += static_cast<double>(pivot.terms.size());
        pivot.variance = variance_;
        std::copy(constants_.begin(), constants_.end(), constants_at(place));
    }

    void rotate(Term lead) {
        Pivot& pivot = pivots_[lead.place];
        const auto [total, keep, gain] = Rotation(lead.coefficient, pivot.variance, variance_);
        for (const Variable place : sum_.places()) mixed_[place] = gain * sum_[place];
        for (const Term& term : pivot.terms) mixed_[term.place] += keep * term.coefficient;
        old_constants_ = constants_;
        substitute(lead);

        double* pivot_constants = constants_at(lead.place);
        for (size_t item = 0; item < constants_.size(); ++item) {
            pivot_constants[item] = keep * pivot_constants[item] + gain * old_constants_[item];
        }
        entries_ -= static_cast<double>(pivot.terms.size());
        pivot.terms.clear();
        for (const Variable place : sum_.places()) {
            if (mixed_[place] != 0) append(pivot.terms, {place, std::exchange(mixed_[place], 0)});
        }
        entries_ += static_cast<double>(pivot.terms.size());
        pivot.variance *= keep;
    }

    // Puts in the place of a term what its pivot gives for it.
    void substitute(Term lead) {
        const Pivot& pivot = pivots_[lead.place];
        for (const Term& term : pivot.terms) {
            sum_.add(term.place, -lead.coefficient * term.coefficient);
        }
        const double* pivot_constants = constants_at(lead.place);
        for (size_t item = 0; item < constants_.size(); ++item) {
            const double part = lead.coefficient * pivot_constants[item];
            add_constant(item, -part);
            carried_ = std::max(carried_, std::abs(part));
        }
        variance_ += lead.coefficient * lead.coefficient * pivot.variance;
        spend(pivot.terms.size());
    }

    // Gives up if what the pivots added to the constants has cancelled, and left mostly rounding.
    // That takes something like exact growth by a factor of 1e10, against findings that stay level.
    void check_digits() const {
        if (carried_ < kFarPast * largest_) return;  // the findings have as much rounding
        double kept = std::sqrt(variance_);
        for (const double constant : constants_) kept = std::max(kept, std::abs(constant));
        if (variance_ > 0 && kEpsilon * carried_ > kMostLost * kept) throw Failure(BNET_IMPRECISE);
    }

    // Counts the density of a prediction's error. With no variance, there must be no error.
    void weigh(int32_t part) {
        check_digits();
        const double at_mean = variance_ > 0 ? log_density(0, variance_) : 0;
        for (size_t item = 0; item < constants_.size(); ++item) {
            const double error = constants_[item];
            double& log = row(moments_.logs, moments_.parts, item)[part];
            if (variance_ != 0) {
                log += at_mean - 0.5 * error * error / variance_;
            } else if (std::abs(error) <= kAgreement * sizes_[item]) {
                ++row(moments_.certain, moments_.parts, item)[part];
            } else {
                log = -kInfinity;
            }
        }
    }

    void add_noise() {
        for (const Variable variable : needed_) {
            if (!is_unknown(variable)) continue;
            const double sd = std::sqrt(pivots_[places_[variable]].variance);
            for (size_t item = 0; item < constants_.size(); ++item) {
                const double noise = row(moments_.noise, system_.variables, item)[variable];
                constants_at(places_[variable])[item] += sd * noise;
            }
        }
    }

    // Substitutes until the variable is a constant plus a sum of independent noises.
    void read(int64_t asked) {
        start_equation(0, 0);
        add_term(moments_.variables[asked], 1);
        if (!loadings_.empty()) loadings_[asked].clear();
        while (!sum_.empty()) {
            const Term lead = sum_.take_first();
            if (lead.coefficient == 0) continue;
            if (!loadings_.empty()) {
                const double sd = std::sqrt(pivots_[lead.place].variance);
                append(loadings_[asked], {lead.place, lead.coefficient * sd});
            }
            substitute(lead);
        }
        check_digits();
        for (size_t item = 0; item < constants_.size(); ++item) {
            row(moments_.means, moments_.count, item)[asked] = 0 - constants_[item];
            row(moments_.sds, moments_.count, item)[asked] = std::sqrt(variance_);
        }
    }

    const bnet_system& system_;
    const bnet_moments& moments_;
    Monitor& monitor_;
    Variables needed_, planned_, places_;
    Variable front_room_;  // the number of places before the planned ones, which is one for each
    Variable front_ = 0;   // the last of those to be taken
    std::vector<Pivot> pivots_;
    std::vector<double> pivot_constants_;  // by place, and then by item
    std::vector<double> centres_;  // what each unknown is measured from, so that it stays small
    std::vector<std::vector<Loading>> loadings_;

    // The equation in hand, with each item's constant, and the size of what was added to make it.
    Sum sum_;
    double variance_ = 0;
    double carried_ = 0;  // the most that a pivot has added to any constant
    double largest_ = 0;  // the most that has been in any equation as the model gives it
    std::vector<double> constants_, sizes_;
    std::vector<double> mixed_, old_constants_;  // for a rotation to work in
    int64_t first_ = 0;
    double work_ = 0, entries_ = 0;
};

bool are_alike(const bnet_system& system, int64_t item, int64_t other) {
    const double* own = system.numbers + system.row_of[item] * system.variables;
    const double* its = system.numbers + system.row_of[other] * system.variables;
    return system.case_of[item] == system.case_of[other] &&
           std::equal(own, own + system.variables, its,
                      [](double a, double b) { return std::isnan(a) == std::isnan(b); });
}

template <class Index>
void check_below(const Index* indexes, int64_t count, int64_t limit) {
    require(count >= 0);
    require(std::all_of(indexes, indexes + count, [&](Index i) { return 0 <= i && i < limit; }));
}

void check(const bnet_system& system, const bnet_moments& moments) {
    require(system.variables > 0 && system.starts[0] == 0);
    for (int64_t own = 0; own < system.variables; ++own) {
        const int64_t count = system.starts[own + 1] - system.starts[own];
        check_below(system.parents + system.starts[own], count, own);
        for (int64_t each = 0; each < system.cases; ++each) {
            const int64_t offset = system.offsets[each * system.variables + own];
            require(offset < 0 || offset + 2 + count <= system.parameter_count);
        }
    }
    check_below(system.case_of, system.items, system.cases);
    check_below(system.row_of, system.items, system.rows);
    check_below(moments.variables, moments.count, system.variables);
    check_below(moments.paired, 2 * moments.pairs, moments.count);
    check_below(moments.part_of, system.variables, moments.parts);
    require(std::is_sorted(moments.after, moments.after + moments.count));
    for (int64_t i = 0; i < moments.count; ++i) require(moments.variables[i] < moments.after[i]);
}

}  // namespace

void condition(const bnet_system& system, const bnet_moments& moments, Monitor& monitor) {
    check(system, moments);
    // A call that turned out to be long is made again, and must not add to its first try.
    std::fill_n(moments.logs, system.items * moments.parts, 0.0);
    std::fill_n(moments.certain, system.items * moments.parts, 0.0);
    Variables needed = needed_variables(system, moments);
    if (sweep(system, moments, needed, monitor)) return;
    Triangle triangle(system, moments, std::move(needed), monitor);
    const int64_t most = std::clamp<int64_t>(kMostConstants / system.variables, 1, kMostTogether);
    for (int64_t first = 0, end = 0; first < system.items; first = end) {
        ++end;
        while (end < system.items && end - first < most && are_alike(system, first, end)) ++end;
        triangle.solve(first, end - first);
    }
}

}  // namespace bnet::gaussian
