#include "running/cases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "running/rows.h"

namespace bnet {
namespace {

double log_evidence(const Chunk& chunk, size_t row) {
    return log_total(chunk.joints + row, 1, chunk.workspace.runner.in_logs());
}

// Adds up the gradient of some rows.
class Tally {
public:
    void add(const Chunk& chunk, const double* row_weights, const double* logs) {
        const Network& network = chunk.job.network;
        Runner& runner = chunk.workspace.runner;
        grow(gradient_, network.start(network.size()));
        std::array<double, kMostRows> shares;
        for (size_t row = 0; row < chunk.count; ++row) {
            const double total = runner.in_logs() ? 1 : chunk.joints[row];
            shares[row] = logs[row] > -kInfinity ? row_weights[row] / total : 0;
        }
        const std::vector<uint8_t> informed = find_informed(chunk);
        runner.revisit(chunk.job, [&] {
            for (const Output& output :
                 span(chunk.plan.outputs).part(1, chunk.plan.outputs.size() - 1)) {
                add_table(chunk, output, informed.data(), shares.data(), logs);
            }
        });
    }

    void move_to(double* gradient) {
        for (const double derivative : gradient_) *gradient++ += derivative;
        gradient_.clear();
    }

private:
    // For each variable, the rows that observe it or a descendant. The others would only count its
    // table as it stands, which slows EM and tells it nothing.
    static std::vector<uint8_t> find_informed(const Chunk& chunk) {
        const Plan& plan = chunk.plan;
        const size_t rows = plan.rows;
        std::vector<uint8_t> informed(chunk.job.network.size() * rows);
        if (rows == 0) return informed;  // a row's own plan has pruned the others
        const auto line = [&](Variable variable) { return informed.data() + variable * rows; };
        for (const Input& input : plan.inputs) {
            const Factor factor = input.factor;
            uint8_t* own = line(factor.variable);
            if (factor.source == Source::table) {
                std::fill_n(own, rows, factor.introduces ? 0 : 1);
                continue;
            }
            const int32_t* states = chunk.workspace.evidence.columns[factor.variable];
            for (size_t row = 0; row < rows; ++row) {
                own[row] |= factor.source == Source::weights || states[row] != kBlank ? 1 : 0;
            }
        }
        for (auto input = plan.inputs.rbegin(); input != plan.inputs.rend(); ++input) {
            const uint8_t* own = line(input->factor.variable);
            for (const Variable parent : scope_of(chunk.job.network, input->factor)) {
                std::transform(own, own + rows, line(parent), line(parent), std::bit_or<>());
            }
        }
        return informed;
    }

    void add_table(const Chunk& chunk, const Output& output, const uint8_t* informed,
                   const double* shares, const double* logs) {
        const Runner& runner = chunk.workspace.runner;
        const size_t rows = chunk.plan.rows, count = chunk.count, stride = output.row_stride;
        std::array<double, kMostRows> weights;
        std::array<size_t, kMostRows> offsets;
        runner.row_offsets(output.view, offsets.data());
        for (size_t row = 0; row < count; ++row) {
            weights[row] =
                rows > 0 ? shares[row] * informed[output.variable * rows + row] : shares[row];
        }
        const double* adjoint = runner.values(output.slot);
        double* table = gradient_.data() + chunk.job.network.start(output.variable);
        for_each_entry(chunk.plan.loops_in(output.view.loops), [&](size_t from, size_t to) {
            if (!runner.in_logs() && output.view.gathered.count == 0 && stride == 1) {
                table[to + offsets[0]] += dot(adjoint + from, weights.data(), count);
                return;
            }
            for (size_t row = 0; row < count; ++row) {
                if (weights[row] == 0) continue;
                const double derivative = adjoint[from + row * stride];
                table[to + offsets[row]] +=
                    weights[row] * (runner.in_logs()
                                        ? std::exp(std::min(derivative - logs[row], 600.0))
                                        : derivative);
            }
        });
    }

    // Several sums at once, as each must wait for its last term.
    static double dot(const double* one, const double* other, size_t count) {
        std::array<double, 8> sums{};
        size_t i = 0;
        for (; i + sums.size() <= count; i += sums.size()) {
            for (size_t j = 0; j < sums.size(); ++j) sums[j] += one[i + j] * other[i + j];
        }
        for (; i < count; ++i) sums[0] += one[i] * other[i];
        return std::accumulate(sums.begin(), sums.end(), 0.0);
    }

    std::vector<double> gradient_;
};

}  // namespace

void score(const Job& job, Workspace& workspace, const bnet_cases& cases, double* outputs) {
    const Question& question = workspace.question;
    const bool posterior = question.task == BNET_POSTERIOR;
    require(cases.rows >= 0);
    require(posterior || (question.task == BNET_JOINT && question.joint.empty()));
    const auto size = static_cast<size_t>(combinations(job.network, question.joint));
    std::fill_n(outputs, size * cases.rows, std::nan(""));
    RowVisitor visitor;
    visitor.visit = [&](const Chunk& chunk) {
        for (size_t row = 0; row < chunk.count; ++row) {
            double* own = outputs + (chunk.first + row) * size;
            if (!posterior) {
                *own = log_evidence(chunk, row);
                continue;
            }
            for (size_t i = 0; i < size; ++i) own[i] = chunk.joints[i * chunk.stride() + row];
            normalise(own, size, chunk.workspace.runner.in_logs());
        }
    };
    for_each_row(job, workspace, cases, visitor);
}

void count(const Job& job, Workspace& workspace, const bnet_cases& cases, const double* row_weights,
           double* logs, double* gradient) {
    require(workspace.question.task == BNET_COUNTS && workspace.question.joint.empty());
    std::vector<Tally> tallies(kMostTallies);
    RowVisitor visitor;
    visitor.tally_size = job.network.start(job.network.size());
    visitor.visit = [&](const Chunk& chunk) {
        for (size_t row = 0; row < chunk.count; ++row) {
            logs[chunk.first + row] = log_evidence(chunk, row);
        }
        tallies[chunk.tally].add(chunk, row_weights + chunk.first, logs + chunk.first);
    };
    visitor.collect = [&](size_t tally) { tallies[tally].move_to(gradient); };
    std::fill_n(gradient, visitor.tally_size, 0.0);
    for_each_row(job, workspace, cases, visitor);
}

void impute(const Job& job, Workspace& workspace, const bnet_cases& cases,
            const bnet_choices& choices) {
    require(workspace.question.task == BNET_SAMPLE && workspace.question.joint.empty());
    require(choices.cases == cases.rows);
    RowVisitor visitor;
    visitor.visit = [&](const Chunk& chunk) {
        std::array<size_t, kMostRows> rows;
        for (size_t row = 0; row < chunk.count; ++row) {
            if (log_evidence(chunk, row) == -kInfinity) throw Failure(BNET_IMPOSSIBLE);
            rows[row] = chunk.first + row;
        }
        Workspace& own = chunk.workspace;
        own.traceback.choose(chunk.job, chunk.plan, own.runner, own.evidence,
                             {rows.data(), chunk.count}, choices);
    };
    for_each_row(job, workspace, cases, visitor);
}

}  // namespace bnet
