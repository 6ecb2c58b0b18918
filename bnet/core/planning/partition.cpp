#include "planning/partition.h"

#include <algorithm>
#include <utility>

namespace bnet {
namespace {

constexpr double kWorthSplitting = 16;    // times the cost of planning
constexpr size_t kCopiedSlots = 1 << 18;  // a larger draft is given away, to halve the memory

double planning_cost(const Plan& plan) {
    return costs::kPlanning * static_cast<double>(plan.inputs.size() + 1);
}

double cost_of(const Plan& plan) {
    return plan.feasible ? plan.runs * plan.time + planning_cost(plan) : kInfinity;
}

double work_of(const Parts& parts) {
    double work = 0;
    for (const Part& part : parts) work += part.plan.work;
    return work;
}

Part taken_from(Part& draft) {
    return draft.plan.slots.size() > kCopiedSlots ? std::exchange(draft, {}) : draft;
}

// Halves the variables again and again, by branch and bound.
class Bisection {
public:
    Bisection(const Network& network, const Question& question, Planner& planner, Part& draft,
              Monitor& monitor)
        : network_(network),
          question_(question),
          planner_(planner),
          draft_(draft),
          monitor_(monitor) {}

    Parts best() {
        const Variables all = question_.each;
        const Search quick{1, kInfinity, false};
        Parts whole(1), parts;
        plan(span(all), quick, whole[0]);
        if (!worth_splitting(whole[0].plan)) return whole;

        // Quick orders are enough to compare parts. Only the winners get a long search.
        const Variables sorted = with_ancestors_adjacent();
        const double bound = cost_of(whole[0].plan);
        const double cost = split(span(sorted), bound, parts);
        plan(span(all), {1, std::min(cost, bound), true}, whole[0]);
        const bool forced = network_.forces(BNET_AS_IF_LARGE) && cost < kInfinity;
        if (cost_of(whole[0].plan) <= cost && !forced) return whole;
        for (Part& part : parts) {
            if (is_cheap(part.plan)) continue;
            Variables asked;
            for (const Output& output : part.plan.outputs) asked.push_back(output.variable);
            plan(span(asked).part(1, asked.size() - 1), {}, whole[0]);
            if (cost_of(whole[0].plan) < cost_of(part.plan)) std::swap(part, whole[0]);
        }
        return parts;
    }

private:
    void plan(Span<Variable> each, Search search, Part& part) {
        question_.each.assign(each.begin(), each.end());
        planner_.plan(network_, question_, search, monitor_, draft_.plan, draft_.cut_off);
        part = taken_from(draft_);
    }

    static bool is_cheap(const Plan& plan) {
        return cost_of(plan) < kWorthSplitting * planning_cost(plan);
    }

    bool worth_splitting(const Plan& plan) const {
        return !is_cheap(plan) || network_.forces(BNET_AS_IF_LARGE);
    }

    // Each childless variable comes just after those of its ancestors that no earlier one has.
    Variables with_ancestors_adjacent() {
        std::vector<bool> asked(network_.size());
        for (const Variable variable : question_.each) asked[variable] = true;
        Variables sorted;
        for (int pass = 0; pass < 2; ++pass) {
            std::vector<bool> left = asked;
            sorted.clear();
            const auto take = [&](Variable variable) {
                if (left[variable]) sorted.push_back(variable);
                left[variable] = false;
            };
            for (const Factor factor : planner_.ancestral(network_, question_)) {
                take(factor.variable);
            }
            for (const Variable variable : question_.each) take(variable);
            question_.each.assign(sorted.rbegin(), sorted.rend());
        }
        return sorted;
    }

    // Each of these adds parts and returns their cost, if it can be below `bound`. Otherwise it
    // adds none, and returns infinity.

    double split(Span<Variable> each, double bound, Parts& parts) {
        if (each.size() < 2) return kInfinity;
        if (network_.forces(BNET_AS_IF_LARGE)) bound = kInfinity;
        const size_t half = each.size() / 2, before = parts.size();
        // The later half has more ancestors, and so is the sooner to fail.
        double cost = cover(each.part(half, each.size() - half), bound, parts);
        if (cost < bound) cost += cover(each.part(0, half), bound - cost, parts);
        if (cost < bound && work_of(parts) <= network_.limits.work) return cost;
        parts.resize(before);
        return kInfinity;
    }

    double cover(Span<Variable> each, double bound, Parts& parts) {
        Part whole;
        plan(each, {1, bound, false}, whole);
        if (each.size() == 1 && !whole.plan.feasible) plan(each, {1, bound, true}, whole);
        const double cost = cost_of(whole.plan);
        if (!is_cheap(whole.plan)) {
            const double less = split(each, std::min(cost, bound), parts);
            if (less < kInfinity) return less;
        }
        if (cost >= bound) return kInfinity;
        parts.push_back(std::move(whole));
        return cost;
    }

    const Network& network_;
    Question question_;
    Planner& planner_;
    Part& draft_;
    Monitor& monitor_;
};

}  // namespace

Parts partition(const Network& network, const Question& question, Planner& planner, Part& draft,
                Monitor& monitor) {
    if (question.each.size() > 1 && question.task != BNET_GRADIENT) {
        return Bisection(network, question, planner, draft, monitor).best();
    }
    planner.plan(network, question, {}, monitor, draft.plan, draft.cut_off);
    Parts parts;
    parts.push_back(taken_from(draft));
    return parts;
}

}  // namespace bnet
