// The rotations are those of conditioning.cpp, on a small dense triangle of just the unknowns that
// are in use. So the time is linear in the length. Filtering is one pass forwards.
//
// To smooth, a pass backwards gives each unknown a new equation in the earlier ones, which allows
// for all the later findings. Filtering those equations then gives the posteriors. Unlike the
// smoother of Rauch, Tung and Striebel, this never runs a decay backwards, which magnifies
// rounding.
#include "gaussian/sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gaussian/rotation.h"
#include "gaussian/tails.h"

namespace bnet::gaussian {
namespace {

constexpr size_t kLeastLength = 50;  // variables for each unknown in use, for a system to be narrow
constexpr size_t kWidest = 200;      // unknowns in use, past which a sparse triangle may be smaller
constexpr double kVaguest = 1e200;   // a variance past this says nothing, and could soon overflow
constexpr double kFinest = 1e-10;    // the least sd, as a share of its mean, that a sweep takes

// A row has a constant, a variance, and then a coefficient in each unknown's column.
constexpr size_t kConstant = 0, kVariance = 1, kFirstColumn = 2;

class Front {
public:
    explicit Front(size_t width) : width_(width), rows_(width * width), equation_(width) {}

    double* pivot(size_t column) { return &rows_[column * width_]; }
    std::vector<double>& equation() { return equation_; }

    // Adds an unknown of which nothing is known. The lower its rank, the sooner it can be dropped.
    void insert(size_t column, Variable rank) {
        const auto is_later = [&](Unknown other) { return other.rank > rank; };
        for (const Unknown other : order_) pivot(other.column)[column] = 0;
        order_.insert(std::find_if(order_.begin(), order_.end(), is_later), {column, rank});
        pivot(column)[kVariance] = kInfinity;
    }

    // No other pivot has a term in the first unknown, so to forget it is to integrate it out.
    void drop_below(Variable rank) {
        while (!order_.empty() && order_.front().rank < rank) order_.erase(order_.begin());
    }

    // Rotates the equation in, until it fills an empty pivot. If there is none, its constant is
    // left as the error of a prediction.
    void absorb() {
        double* own = equation_.data();
        for (auto next = order_.begin(); next != order_.end();) {
            const double lead = own[next->column];
            double* other = pivot(next++->column);
            const auto each_entry = [&](auto change) {
                change(kConstant);
                for (auto later = next; later != order_.end(); ++later) change(later->column);
            };
            if (lead * lead * kVaguest <= own[kVariance]) continue;
            if (other[kVariance] == kInfinity) {
                each_entry([&](size_t at) { other[at] = own[at] / lead; });
                other[kVariance] = own[kVariance] / (lead * lead);
                return;
            }
            const Rotation rotation(lead, other[kVariance], own[kVariance]);
            each_entry([&](size_t at) {
                const double mean = rotation.keep * other[at] + rotation.gain * own[at];
                own[at] -= lead * other[at];
                other[at] = mean;
            });
            other[kVariance] *= rotation.keep;
            own[kVariance] = rotation.total;
        }
    }

    // Substitutes the pivots into the equation, and leaves them as they are.
    void substitute() {
        for (auto next = order_.begin(); next != order_.end();) {
            const double lead = equation_[next->column];
            const double* other = pivot(next++->column);
            if (lead == 0) continue;
            equation_[kVariance] += lead * lead * other[kVariance];
            equation_[kConstant] -= lead * other[kConstant];
            for (auto later = next; later != order_.end(); ++later) {
                equation_[later->column] -= lead * other[later->column];
            }
        }
    }

private:
    struct Unknown {
        size_t column;
        Variable rank;
    };

    size_t width_;
    std::vector<Unknown> order_;
    std::vector<double> rows_, equation_;
};

class Sweep {
public:
    Sweep(const bnet_system& system, const bnet_moments& moments, const Variables& needed)
        : system_(system),
          moments_(moments),
          needed_(needed),
          numbers_(system.numbers + system.row_of[0] * system.variables),
          offsets_(system.offsets + system.case_of[0] * system.variables),
          smooths_(moments.count > 0 && moments.after[0] >= system.variables),
          last_use_(static_cast<size_t>(system.variables)),
          columns_(last_use_.size()) {}

    // Gives each unknown a column that is free while it is in use, unless too many are needed.
    bool plan() {
        for (const Variable own : needed_) {
            // A known number with no noise may follow from others, which takes more care.
            const bool is_exact = offsets_[own] >= 0 && sd(own) == 0;
            if (is_unknown(own) ? offsets_[own] < 0 : is_exact) return false;
            last_use_[own] = own;
            for (const Variable parent : parents(own)) last_use_[parent] = own;
        }
        for (int64_t asked = 0; asked < moments_.count && !smooths_; ++asked) {
            Variable& last = last_use_[moments_.variables[asked]];
            last = std::max(last, moments_.after[asked] - 1);
        }
        Variables busy_until;
        for (const Variable own : needed_) {
            if (!is_unknown(own)) continue;
            size_t column = 0;
            while (column < busy_until.size() && busy_until[column] >= own) ++column;
            if (column >= std::min(kWidest, needed_.size() / kLeastLength)) return false;
            grow(busy_until, column + 1);
            busy_until[column] = last_use_[own];
            columns_[own] = static_cast<uint8_t>(kFirstColumn + column);
        }
        width_ = kFirstColumn + busy_until.size();
        return true;
    }

    bool run(Monitor& monitor) {
        const auto step = static_cast<double>(width_ * width_);
        const double work = step * static_cast<double>(needed_.size()) * (smooths_ ? 3 : 1);
        const auto memory = static_cast<double>(needed_.size() * width_ * sizeof(double));
        if (work > system_.most_work || memory > system_.most_memory) return false;
        monitor.expect(work);
        const auto advance = [&] { monitor.advance(step); };
        if (smooths_ && !smooth(advance)) return false;
        filter(advance);
        return true;
    }

private:
    bool is_unknown(Variable variable) const { return std::isnan(numbers_[variable]); }
    double sd(Variable variable) const { return system_.parameters[offsets_[variable] + 1]; }

    Span<Variable> parents(Variable own) const {
        const int64_t start = system_.starts[own];
        return {system_.parents + start, static_cast<size_t>(system_.starts[own + 1] - start)};
    }

    // Starts an equation with a variable's own term. Whatever is known goes into the constant.
    void start(std::vector<double>& equation, Variable own) const {
        std::fill(equation.begin(), equation.end(), 0.0);
        add_term(equation, own, 1);
    }

    void add_term(std::vector<double>& equation, Variable variable, double coefficient) const {
        if (is_unknown(variable)) {
            equation[columns_[variable]] = coefficient;
        } else {
            equation[kConstant] -= coefficient * numbers_[variable];
        }
    }

    void add_equation(Front& front, Variable own) const {
        std::vector<double>& equation = front.equation();
        const double* parameter = system_.parameters + offsets_[own];
        start(equation, own);
        equation[kConstant] += *parameter++;
        equation[kVariance] = sd(own) * sd(own);
        for (const Variable parent : parents(own)) add_term(equation, parent, -*++parameter);
        front.absorb();
    }

    void read(Front& front, int64_t asked) const {
        start(front.equation(), moments_.variables[asked]);
        front.substitute();
        moments_.means[asked] = 0 - front.equation()[kConstant];
        moments_.sds[asked] = std::sqrt(front.equation()[kVariance]);
    }

    template <class Advance>
    void filter(Advance advance) const {
        Front front(width_);
        int64_t asked = smooths_ ? moments_.count : 0;
        for (const Variable own : needed_) {
            while (asked < moments_.count && moments_.after[asked] <= own) read(front, asked++);
            advance();
            if (offsets_[own] < 0) continue;
            front.drop_below(own);
            if (is_unknown(own)) front.insert(columns_[own], last_use_[own]);
            add_equation(front, own);
            if (is_unknown(own)) continue;
            const std::vector<double>& left = front.equation();
            moments_.logs[moments_.part_of[own]] += log_density(left[kConstant], left[kVariance]);
        }
        while (asked < moments_.count) read(front, asked++);
    }

    template <class Advance>
    bool smooth(Advance advance) const {
        Front later(width_), front(width_);
        std::vector<double> equations;  // of the unknowns, from the last to the first
        equations.reserve(needed_.size() * width_);
        for (auto each = needed_.rbegin(); each != needed_.rend(); ++each) {
            const Variable own = *each;
            const auto enter = [&](Variable used) {
                if (is_unknown(used) && last_use_[used] == own) later.insert(columns_[used], -used);
            };
            enter(own);
            for (const Variable parent : parents(own)) enter(parent);
            advance();
            if (offsets_[own] >= 0) add_equation(later, own);
            if (!is_unknown(own)) continue;
            const double* pivot = later.pivot(columns_[own]);
            // Exact growth can fix its start more finely than a float can hold it.
            const double finest = kFinest * std::abs(pivot[kConstant]) + kLeastSd;
            if (sd(own) > 0 && std::sqrt(pivot[kVariance]) < finest) return false;
            equations.insert(equations.end(), pivot, pivot + width_);
            later.drop_below(1 - own);
        }

        std::vector<int64_t> order(static_cast<size_t>(moments_.count));
        std::iota(order.begin(), order.end(), 0);
        const Variable* variables = moments_.variables;
        const auto is_earlier = [&](int64_t a, int64_t b) { return variables[a] < variables[b]; };
        std::stable_sort(order.begin(), order.end(), is_earlier);
        auto asked = order.begin();
        const double* equation = equations.data() + equations.size();
        for (const Variable own : needed_) {
            advance();
            if (is_unknown(own)) {
                front.drop_below(own);
                front.insert(columns_[own], last_use_[own]);
                std::copy_n(equation -= width_, width_, front.equation().begin());
                front.equation()[columns_[own]] = 1;
                front.absorb();
            }
            while (asked != order.end() && variables[*asked] == own) read(front, *asked++);
        }
        return true;
    }

    const bnet_system& system_;
    const bnet_moments& moments_;
    const Variables& needed_;
    const double* numbers_;
    const int64_t* offsets_;
    bool smooths_;
    Variables last_use_;  // by variable: the last one whose equation or answer needs it
    std::vector<uint8_t> columns_;
    size_t width_ = 0;  // of a row
};

}  // namespace

bool sweep(const bnet_system& system, const bnet_moments& moments, const Variables& needed,
           Monitor& monitor) {
    const bool is_plain = system.items == 1 && moments.pairs == 0 && moments.noise == nullptr;
    if (!is_plain || needed.size() < kLeastLength) return false;
    Sweep passes(system, moments, needed);
    return passes.plan() && passes.run(monitor);
}

}  // namespace bnet::gaussian
