#include "search/families.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bnet::learning {
namespace {

constexpr double kMostCells = 1 << 22;  // of a table that is counted
constexpr double kFewCells = 1 << 12;
constexpr double kMostRegressions = 1 << 12;  // of one measurement, since each is a line in a file

// A link and its reverse often tie. Rounded, the processor's last digit cannot pick one.
double rounded(double score) {
    return std::round(score * 0x1p16) * 0x1p-16;
}

// Leaves out the counts in which any axis is blank.
void drop_blanks(const Data& data, const Variables& axes, std::vector<double>& counts) {
    size_t outer = 1;
    for (const Variable axis : axes) {
        const Column& column = data.columns[axis];
        if (column.has_blanks()) {
            const size_t old = counts.size() / outer, kept = old / column.extent * column.size;
            for (size_t block = 1; block < outer; ++block) {
                std::copy_n(&counts[block * old], kept, &counts[block * kept]);
            }
            counts.resize(outer * kept);
        }
        outer *= column.size;
    }
}

// Sums one axis out of counts, or blocks of sums, that have no blanks.
void sum_out(const Data& data, const Variables& axes, size_t place,
             const std::vector<double>& counts, std::vector<double>& margin) {
    size_t inner = counts.size();
    for (size_t i = 0; i <= place; ++i) inner /= data.columns[axes[i]].size;
    const size_t size = data.columns[axes[place]].size;
    margin.assign(counts.size() / size, 0);
    for (size_t line = 0; line < counts.size() / inner; ++line) {
        double* sums = &margin[line / size * inner];
        for (size_t i = 0; i < inner; ++i) sums[i] += counts[line * inner + i];
    }
}

}  // namespace

Variables with(Variables set, Variable added) {
    set.insert(std::upper_bound(set.begin(), set.end(), added), added);
    return set;
}

Variables without(Variables set, Variable removed) {
    set.erase(std::find(set.begin(), set.end(), removed));
    return set;
}

Scorer::Scorer(const bnet_data& given, Monitor& its_monitor)
    : data(given),
      criterion(given),
      monitor(its_monitor),
      counter(data),
      regressions(data, criterion, monitor),
      team(std::max(given.threads, 1)),
      scratch(team.size()) {}

Families::Families(Scorer& scorer, Variable child, Variables required, Variables candidates)
    : scorer_(scorer),
      child_(child),
      required_(std::move(required)),
      candidates_(std::move(candidates)) {
    const Variables axes = axes_of({});
    if (cells_of(axes) > (is_regression() ? kMostRegressions : kMostCells)) {
        candidates_.clear();
        return;
    }
    if (is_regression()) {
        scorer.regressions.choose(axes, {});
        least_score_ = rounded(scorer.regressions.score());
        return;
    }
    scorer.counter.choose(axes, {});
    std::vector<double> counts = scorer.counter.counts();
    drop_blanks(scorer.data, axes, counts);
    least_score_ = rounded(scorer.criterion(counts, scorer.data.columns[child].size));
}

// A regression has no cell for a blank.
double Families::cells_of(const Variables& axes) const {
    double cells = 1;
    for (const Variable axis : axes) {
        const Column& column = scorer_.data.columns[axis];
        cells *= static_cast<double>(is_regression() ? column.size : column.extent);
    }
    return cells;
}

Variables Families::axes_of(const Variables& parents) const {
    Variables axes = parents;
    axes.insert(axes.end(), required_.begin(), required_.end());
    axes.push_back(child_);
    return axes;
}

void Families::shortlist(size_t most) {
    if (candidates_.size() <= most) return;
    const std::vector<double> scores = extended({});
    std::vector<size_t> places(scores.size());
    std::iota(places.begin(), places.end(), 0);
    std::stable_sort(places.begin(), places.end(),
                     [&](size_t a, size_t b) { return scores[a] > scores[b]; });
    places.resize(most);
    std::sort(places.begin(), places.end());
    Variables kept;
    std::vector<double> own;
    for (const size_t place : places) {
        kept.push_back(candidates_[place]);
        own.push_back(scores[place]);
    }
    candidates_ = std::move(kept);
    extended_ = {{{}, own}};
}

double Families::score(const Variables& parents) {
    if (parents.empty()) return least_score_;
    const auto has_blanks = [&](Variable v) { return scorer_.data.columns[v].has_blanks(); };
    if (is_regression() && std::none_of(parents.begin(), parents.end(), has_blanks)) {
        scorer_.regressions.choose(axes_of(parents), {});
        return rounded(scorer_.regressions.score());
    }
    Variable last = parents.back();
    for (const Variable parent : parents) {
        if (extended_.count(without(parents, parent)) > 0) last = parent;
    }
    const auto place = std::lower_bound(candidates_.begin(), candidates_.end(), last);
    return extended(without(parents, last))[place - candidates_.begin()];
}

const std::vector<double>& Families::extended(const Variables& parents) {
    const auto found = extended_.find(parents);
    if (found != extended_.end()) return found->second;
    return extended_.emplace(parents, count_extended(parents)).first->second;
}

// No table can gain more than all that the least one loses. Nor can one with far more cells than
// there are cases be estimated, whatever its score says.
bool Families::is_worth_counting(const Variables& axes, double own_cells, Variable extra) const {
    const Data& data = scorer_.data;
    const Column& column = data.columns[extra];
    const double cells = own_cells * static_cast<double>(column.extent);
    if (is_regression()) {
        const double most = std::min(data.total, kMostRegressions);
        return column.is_measurement() ||
               (column.size > 1 && own_cells * static_cast<double>(column.size) <= most);
    }
    if (column.size < 2 || cells > kMostCells) return false;
    if (axes.size() > required_.size() + 1 && cells > kFewCells + 8 * data.total) return false;
    double parameters = static_cast<double>((column.size - 1) * (data.columns[child_].size - 1));
    for (size_t i = 0; i + 1 < axes.size(); ++i) {
        parameters *= static_cast<double>(data.columns[axes[i]].size);
    }
    return parameters * scorer_.criterion.cost(0) <= -least_score_;
}

std::vector<double> Families::count_extended(const Variables& parents) {
    const Data& data = scorer_.data;
    const Variables axes = axes_of(parents);
    const auto has_blanks = [&](Variable variable) { return data.columns[variable].has_blanks(); };
    std::vector<double> scores(candidates_.size(), -kInfinity);
    std::vector<size_t> places;
    Variables extras;
    places.reserve(scores.size());
    extras.reserve(scores.size());
    bool any_blanks = std::any_of(parents.begin(), parents.end(), has_blanks);
    const bool own_blanks = any_blanks;
    const double cells = cells_of(axes);
    double work = 0;
    for (size_t place = 0; place < candidates_.size(); ++place) {
        const Variable extra = candidates_[place];
        if (std::binary_search(parents.begin(), parents.end(), extra)) continue;
        if (!is_worth_counting(axes, cells, extra)) continue;
        places.push_back(place);
        any_blanks |= has_blanks(extra);
        extras.push_back(extra);
        work += costs::kCell * cells * static_cast<double>(data.columns[extra].extent);
    }
    if (places.empty()) return scores;

    // These may count too, so they come before the counter is set.
    const double own_score = any_blanks ? score(parents) : 0;
    std::vector<const std::vector<double>*> smaller;
    for (size_t i = 0; any_blanks && i < parents.size(); ++i) {
        smaller.push_back(&extended(without(parents, parents[i])));
    }
    Regressions& regressions = scorer_.regressions;
    work +=
        is_regression() ? regressions.choose(axes, extras) : scorer_.counter.choose(axes, extras);

    const size_t states = data.columns[child_].size;
    const Team::Task task = [&](size_t index, size_t member) {
        const size_t place = places[index];
        if (is_regression() && !own_blanks && data.columns[extras[index]].extent == 1) {
            scores[place] = rounded(regressions.score_with(index));
            return;
        }
        const auto score_of = [&](std::vector<double>& table, Variable omitted) {
            return is_regression() ? regressions.score_of(table, index, omitted)
                                   : scorer_.criterion(table, states);
        };
        Scorer::Scratch& scratch = scorer_.scratch[member];
        scratch.axes.assign(1, candidates_[place]);
        scratch.axes.insert(scratch.axes.end(), axes.begin(), axes.end());
        if (is_regression()) {
            regressions.sum_with(index, scratch.counts);
            scratch.margin = scratch.counts;
        } else {
            scorer_.counter.count_with(candidates_[place], scratch.counts);
            drop_blanks(data, scratch.axes, scratch.counts);
        }
        double best = score_of(is_regression() ? scratch.margin : scratch.counts, -1);
        if (own_blanks || has_blanks(candidates_[place])) {
            const double whole = std::exchange(best, -kInfinity);
            for (size_t axis = 0; axis <= parents.size(); ++axis) {
                sum_out(data, scratch.axes, axis, scratch.counts, scratch.margin);
                const double rest = axis == 0 ? own_score : (*smaller[axis - 1])[place];
                best = std::max(best, rest + whole - score_of(scratch.margin, scratch.axes[axis]));
            }
        }
        scores[place] = rounded(best);
    };
    if (work > costs::kThreads / 8) {  // the team is awake between one set and the next
        scorer_.team.for_each(places.size(), task);
    } else {
        for (size_t index = 0; index < places.size(); ++index) task(index, 0);
    }
    ++scorer_.sets;
    scorer_.monitor.spend(work);
    return scores;
}

}  // namespace bnet::learning
