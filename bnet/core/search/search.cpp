#include "search/search.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "search/parents.h"

namespace bnet::learning {
namespace {

constexpr size_t kShortlist = 256;  // candidate parents of a column, so that wide data stays quick
// The disturbances end after so many for each column, or once enough sets have been counted: so
// many for each column in all, and at least this share more than the first climb did. None of these
// depends on the machine, or on how the rows are weighted.
constexpr size_t kRounds = 10;
constexpr double kSets = 30;
constexpr double kMoreSets = 0.5;
// Sets of measurements alone are cheap, and many measurements have many local optima. So a column
// gets as many sets as there are more measurements than other columns, up to this.
constexpr double kMostSets = 100;

// An order, and the graph that it gives.
struct Ordering {
    Variables order;
    std::vector<size_t> places;
    std::vector<ParentSets::Climb> climbs;

    double score() const {
        double sum = 0;
        for (const ParentSets::Climb& climb : climbs) sum += climb.set->score;
        return sum;
    }
};

class Climber {
public:
    Climber(Scorer& scorer, const int32_t* most_parents, uint64_t seed, const uint8_t* links)
        : scorer_(scorer),
          count_(scorer.data.columns.size()),
          tolerance_(1e-3 + 1e-12 * scorer.data.total),
          seed_(seed),
          suitors_(count_),
          dependants_(count_),
          queued_(count_) {
        scorer.monitor.expect(static_cast<double>(count_), 0.2);
        for (Variable child = 0; child < static_cast<Variable>(count_); ++child) {
            Variables required, candidates;
            for (Variable parent = 0; parent < static_cast<Variable>(count_); ++parent) {
                const uint8_t link = links[parent * count_ + child];
                if (parent == child || link == BNET_FORBIDDEN) continue;
                (link == BNET_REQUIRED ? required : candidates).push_back(parent);
            }
            Families families(scorer, child, required, candidates);
            families.shortlist(kShortlist);
            for (const Variable parent : required) dependants_[parent].push_back(child);
            for (const Variable parent : families.candidates()) suitors_[parent].push_back(child);
            require(most_parents[child] >= 0);
            children_.emplace_back(std::move(families), most_parents[child], tolerance_);
            scorer.monitor.advance(1);
        }
    }

    const Ordering& run(const int32_t* order) {
        start(order);
        scorer_.monitor.expect(static_cast<double>(count_), 0.3);
        for (size_t done = 0; step(); ++done) scorer_.monitor.advance(done < count_ ? 1 : 0);

        const size_t first = scorer_.sets;
        const auto spent = static_cast<double>(first);
        const auto columns = static_cast<double>(count_);
        const auto measurements = static_cast<double>(scorer_.data.numbers_in_row - 1);
        const double each = std::clamp(2 * measurements - columns, kSets, kMostSets);
        const double allowance = std::max(each * columns - spent, kMoreSets * spent);
        const size_t rounds = kRounds * count_;
        double done = 0;
        scorer_.monitor.expect(1, 0.5);
        for (size_t round = 0; done < 1; ++round) {
            const Ordering before = now_;
            disturb(static_cast<Variable>(random(count_)));
            while (step()) continue;
            if (now_.score() < before.score() - tolerance_) now_ = before;
            const double share =
                std::max(static_cast<double>(scorer_.sets - first) / allowance,
                         static_cast<double>(round + 1) / static_cast<double>(rounds));
            scorer_.monitor.advance(std::min(share, 1.0) - done);
            done = share;
        }
        return now_;
    }

private:
    size_t random(size_t count) { return mix(mix(seed_) + draws_++) % count; }

    void start(const int32_t* order) {
        now_.order.assign(order, order + count_);
        now_.places.assign(count_, count_);
        for (size_t place = 0; place < count_; ++place) {
            require(static_cast<size_t>(order[place]) < count_ &&
                    now_.places[order[place]] == count_);
            now_.places[order[place]] = place;
        }
        now_.climbs.resize(count_);
        for (const Variable variable : now_.order) {
            require(range(variable).first <= now_.places[variable]);
            now_.climbs[variable] = in_place(variable);
            enqueue(variable);
        }
    }

    ParentSets::Climb in_place(Variable child) {
        const size_t own = now_.places[child];
        return children_[child].best([&](Variable other) { return now_.places[other] < own; });
    }

    // The first and last place to which a column can move, and keep its required links.
    std::pair<size_t, size_t> range(Variable variable) const {
        size_t first = 0, last = count_ - 1;
        for (const Variable parent : children_[variable].families().required()) {
            first = std::max(first, now_.places[parent] + 1);
        }
        for (const Variable child : dependants_[variable]) {
            last = std::min(last, now_.places[child] - 1);
        }
        return {first, last};
    }

    void enqueue(Variable variable) {
        if (queued_[variable] == 0) queue_.push_back(variable);
        queued_[variable] = 1;
    }

    // Moves the next column whose neighbourhood has changed. Ties are broken at random, which
    // wanders among the graphs that fit alike.
    bool step() {
        if (queue_.empty()) return false;
        const Variable variable = queue_.front();
        queue_.pop_front();
        queued_[variable] = 0;
        const std::vector<double> gains = gains_by_place(variable);
        const auto [first, last] = range(variable);
        const double best = *std::max_element(&gains[first], &gains[last] + 1);
        std::vector<size_t> tied;
        for (size_t place = first; place <= last; ++place) {
            if (gains[place] >= best - tolerance_ / 4) tied.push_back(place);
        }
        move(variable, tied[random(tied.size())], best > tolerance_);
        return true;
    }

    // What the whole score would gain if the column were in each place.
    std::vector<double> gains_by_place(Variable variable) {
        const std::vector<size_t>& places = now_.places;
        const size_t own = places[variable];
        std::vector<double> changes(count_), gains(count_);  // as it passes each other column
        for (const Variable other : suitors_[variable]) {
            if (!now_.climbs[other].depends_on(variable)) continue;
            const size_t place = places[other];
            const auto allowed = [&](Variable v) {
                return v == variable ? place < own : places[v] < place;
            };
            changes[place] =
                children_[other].best(allowed).set->score - now_.climbs[other].set->score;
        }
        for (const int direction : {-1, 1}) {
            double others = 0;
            ParentSets::Climb mine = now_.climbs[variable];
            for (size_t place = own + direction; place < count_; place += direction) {
                others += changes[place];
                if (mine.depends_on(now_.order[place])) {
                    const size_t end = direction > 0 ? place + 1 : place;
                    mine = children_[variable].best([&](Variable v) { return places[v] < end; });
                }
                gains[place] = others + (mine.set->score - now_.climbs[variable].set->score);
            }
        }
        scorer_.monitor.spend(costs::kStep * static_cast<double>(count_));
        return gains;
    }

    // If it `matters`, the columns whose links change are looked at again.
    void move(Variable variable, size_t to, bool matters) {
        const size_t from = now_.places[variable];
        now_.order.erase(now_.order.begin() + static_cast<ptrdiff_t>(from));
        now_.order.insert(now_.order.begin() + static_cast<ptrdiff_t>(to), variable);
        for (size_t place = std::min(from, to); place <= std::max(from, to); ++place) {
            now_.places[now_.order[place]] = place;
        }
        for (const Variable child : with(suitors_[variable], variable)) {
            ParentSets::Climb& climb = now_.climbs[child];
            if (child != variable && !climb.depends_on(variable)) continue;
            const ParentSets::Set* old = std::exchange(climb, in_place(child)).set;
            if (!matters || old == climb.set) continue;
            enqueue(child);
            for (const ParentSets::Set* set : {old, climb.set}) {
                for (const Variable parent : set->parents) enqueue(parent);
            }
        }
    }

    void disturb(Variable centre) {
        Variables near = with(now_.climbs[centre].set->parents, centre);
        for (const Variable child : suitors_[centre]) {
            const Variables& parents = now_.climbs[child].set->parents;
            if (std::binary_search(parents.begin(), parents.end(), centre)) near.push_back(child);
        }
        for (const Variable variable : near) {
            const auto [first, last] = range(variable);
            move(variable, first + random(last - first + 1), true);
        }
    }

    Scorer& scorer_;
    size_t count_;
    double tolerance_;  // a gain below this is rounding
    uint64_t seed_, draws_ = 0;
    std::deque<ParentSets> children_;
    std::vector<Variables> suitors_;     // of each column: those that may take it as a parent
    std::vector<Variables> dependants_;  // those that must
    Ordering now_;
    std::deque<Variable> queue_;
    std::vector<uint8_t> queued_;
};

}  // namespace

void search(const bnet_data& data, Monitor& monitor, const int32_t* most_parents, uint64_t seed,
            const int32_t* order, uint8_t* links) {
    Scorer scorer(data, monitor);
    Climber climber(scorer, most_parents, seed, links);
    const Ordering& found = climber.run(order);
    const size_t count = found.order.size();
    std::replace(links, links + count * count, uint8_t{BNET_ALLOWED}, uint8_t{BNET_FORBIDDEN});
    for (size_t child = 0; child < count; ++child) {
        for (const Variable parent : found.climbs[child].set->parents) {
            links[parent * count + child] = BNET_ALLOWED;
        }
    }
}

void gains(const bnet_data& data, Monitor& monitor, Span<int32_t> given, double* outputs) {
    Scorer scorer(data, monitor);
    const Variables required(given.begin(), given.end());
    for (const Variable parent : required) require(0 <= parent && parent < data.columns);
    Variables others;
    for (Variable column = 0; column < data.columns; ++column) {
        if (std::count(given.begin(), given.end(), column) == 0) others.push_back(column);
    }
    const size_t count = data.columns;
    std::fill_n(outputs, count * count, -kInfinity);
    monitor.expect(static_cast<double>(others.size()));
    for (const Variable child : others) {
        Families families(scorer, child, required, without(others, child));
        const std::vector<double>& scores = families.extended({});
        for (size_t place = 0; place < scores.size(); ++place) {
            outputs[families.candidates()[place] * count + child] =
                scores[place] - families.score({});
        }
        monitor.advance(1);
    }
}

}  // namespace bnet::learning
