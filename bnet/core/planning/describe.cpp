#include "planning/describe.h"

namespace bnet {
namespace {

class Description {
public:
    template <class... Numbers>
    void put(Numbers... values) {
        (numbers.push_back(static_cast<double>(values)), ...);
    }

    void put_plan(const Plan& plan) {
        put(plan.feasible, plan.cost, plan.runs, plan.work, plan.memory, plan.unsliced_work,
            plan.unsliced_memory);
        for (const Variables* list : {&plan.order, &plan.sliced}) {
            put(list->size());
            for (const Variable variable : *list) put(variable);
        }
        SlotId slot = 1;
        put(plan.inputs.size());
        for (const Input& input : plan.inputs) {
            put(input.factor.variable, input.factor.source == Source::weights);
            put_axes(plan.axes_of(slot++));
        }
        put(plan.steps.size());
        for (const Step& step : plan.steps) {
            put(step.left, step.right);
            put_axes(plan.axes_of(slot++));
        }
        put(plan.outputs.size());
        for (const Output& output : plan.outputs) put(output.variable, output.slot);
    }

    std::vector<double> numbers;

private:
    void put_axes(Span<Axis> axes) {
        put(axes.size());
        for (const Axis& axis : axes) put(axis.variable);
    }
};

}  // namespace

std::vector<double> describe(const Job& job, Workspace& workspace, const Prepared& prepared) {
    const Plan* check = workspace.plan_check(job, prepared.parts[0].cut_off);
    Description description;
    description.put(prepared.parts.size() + (check != nullptr ? 1 : 0));
    for (const Part& part : prepared.parts) description.put_plan(part.plan);
    if (check != nullptr) description.put_plan(*check);
    return std::move(description.numbers);
}

}  // namespace bnet
