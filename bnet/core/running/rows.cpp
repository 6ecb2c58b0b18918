#include "running/rows.h"

#include <algorithm>

#include "running/row_worker.h"

namespace bnet {
namespace {

constexpr size_t kTrials = 8;               // rows that are planned, to price planning each
constexpr double kCachedEntries = 1 << 16;  // the arena of a chunk should be about this large

class RowRunner {
public:
    RowRunner(const Job& job, Workspace& workspace, const bnet_cases& cases,
              const RowVisitor& visitor)
        : job_(job),
          workspace_(workspace),
          visitor_(visitor),
          columns_(job.network, workspace.question, cases),
          workers_(kMostTallies) {}

    void run() {
        const Network& network = job_.network;
        const double apart = network.forces(BNET_ROWS_TOGETHER) ? kInfinity : price_apart();
        if (!network.forces(BNET_ROWS_APART) && plan_together(apart) < apart) return run_together();
        run_apart(std::min(apart, costs::kLong));
    }

private:
    RowWorker& worker(size_t member) {
        if (!workers_[member]) {
            workers_[member] = std::make_unique<RowWorker>(job_.network, workspace_, columns_);
        }
        return *workers_[member];
    }

    // A light plan runs on one thread, beside others. A heavy one has all the threads and memory.
    bool is_light(const Plan& plan) const {
        return plan.work < costs::kLong && plan.memory * kMostTallies < job_.network.limits.memory;
    }

    // The work of one row, from a few that are evenly spread.
    double price_apart() {
        const size_t trials = std::min(kTrials, columns_.rows);
        const bool varied = std::any_of(columns_.all.begin(), columns_.all.end(),
                                        [](const auto& column) { return column.gappy; });
        double work = 0;
        for (size_t trial = 0; trial < (varied ? trials : 1); ++trial) {
            const Plan& plan =
                worker(0).plan_apart(job_, trial * columns_.rows / trials, {1, kInfinity, false});
            if (!plan.feasible) return kInfinity;
            const auto factors = static_cast<double>(plan.inputs.size());
            const auto others = static_cast<double>(worker(0).cut_off() + columns_.all.size());
            work += plan.runs * plan.time + (varied ? costs::kPlanning * factors : 0) +
                    costs::kStep * (others + 4);
        }
        return varied ? work / static_cast<double>(trials) : work;
    }

    // Returns the work of one row.
    double plan_together(double apart) {
        const Network& network = job_.network;
        Question question = workspace_.question;
        for (const auto& column : columns_.all) {
            (column.gappy ? question.gappy : question.gathered).push_back(column.variable);
        }
        const auto all = static_cast<double>(columns_.rows);
        Components none;
        const auto plan = [&](size_t rows, Search search) {
            question.rows = std::min(rows, network.forces(BNET_AS_IF_LARGE) ? 5 : columns_.rows);
            workspace_.planner.plan(network, question, search, job_.monitor, together_, none);
        };
        const auto price = [&] {
            double once = 0;  // the steps without rows are folded, if there is no traceback
            for (SlotId slot = together_.first_step(); slot < together_.slots.size(); ++slot) {
                if (!together_.slots[slot].varies && question.task != BNET_SAMPLE) {
                    once += together_.time_of(slot);
                }
            }
            const auto rows = static_cast<double>(together_.rows);
            return once / all + (together_.time - once) / rows +
                   static_cast<double>(together_.inputs.size());
        };

        // A quick plan shows how many rows fit in the cache, and whether a search could pay.
        size_t rows = 32;
        plan(rows, {all, all * apart, false});
        if (together_.cost == kInfinity || price() > 3 * apart) return kInfinity;
        const double per_row = together_.arena / static_cast<double>(together_.rows);
        while (rows < kMostRows && per_row * static_cast<double>(2 * rows) <= kCachedEntries) {
            rows *= 2;
        }
        while (rows > 2 && per_row * static_cast<double>(16 * rows) > network.limits.memory) {
            rows /= 2;
        }
        plan(rows, {all, all * apart, true});
        row_work_ = price();
        return together_.feasible ? row_work_ : kInfinity;
    }

    void run_together() {
        Folding folding;
        folding.room = job_.network.limits.memory / 64;
        const auto run = [&](const Job& job, RowWorker& worker, size_t first, size_t tally) {
            worker.run_together(job, together_, folding, first, visitor_, tally);
        };
        if (is_light(together_)) return share_out(together_.rows, row_work_, run);
        for (size_t first = 0; first < columns_.rows; first += together_.rows) {
            expect_heavy(together_, together_.rows);
            run(job_, worker(0), first, 0);
        }
        collect(0);
    }

    void run_apart(double row_work) {
        std::vector<uint8_t> heavy(columns_.rows, 0);
        share_out(1, row_work, [&](const Job& job, RowWorker& worker, size_t row, size_t tally) {
            const bool light = is_light(worker.plan_apart(job, row, {1, costs::kLong, true}));
            const Plan* check = light ? worker.plan_check(job) : nullptr;
            heavy[row] = !light || (check != nullptr && !is_light(*check)) ? 1 : 0;
            if (heavy[row] == 0) worker.run_apart(job, row, check, visitor_, tally);
        });
        for (std::unique_ptr<RowWorker>& each : workers_) {
            each.reset();  // with their plans and arenas
        }
        for (size_t row = 0; row < columns_.rows; ++row) {
            if (heavy[row] == 0) continue;
            expect_heavy(worker(0).plan_apart(job_, row), 1);
            worker(0).run_apart(job_, row, worker(0).plan_check(job_), visitor_, 0);
        }
        collect(0);
    }

    void expect_heavy(const Plan& plan, size_t rows) const {
        job_.monitor.expect(plan.work,
                            static_cast<double>(rows) / static_cast<double>(columns_.rows));
    }

    void collect(size_t tally) const {
        if (visitor_.collect) visitor_.collect(tally);
    }

    // The rows that a thread takes at a time: enough to be worth that, and a tally of their own.
    size_t block_size(size_t chunk, double row_work) const {
        if (job_.network.forces(BNET_AS_IF_LARGE)) return chunk;
        const double worth = costs::kThreads + 16.0 * static_cast<double>(visitor_.tally_size);
        return chunk * static_cast<size_t>(1 + worth / (row_work + 1) / static_cast<double>(chunk));
    }

    // As many as take a quarter of the memory.
    size_t most_tallies() const {
        const double bytes = sizeof(double) * static_cast<double>(visitor_.tally_size + 1);
        const double count = job_.network.limits.memory / 4 / bytes;
        return static_cast<size_t>(std::clamp<double>(count, 1, kMostTallies));
    }

    // Deals blocks of chunks to the threads. Neither the blocks nor the waves in which their
    // tallies are collected depend on the number of threads.
    template <class Run>
    void share_out(size_t chunk, double row_work, Run run) {
        const Network& network = job_.network;
        const size_t block = block_size(chunk, row_work);
        const size_t blocks = (columns_.rows + block - 1) / block;
        const size_t wave = visitor_.collect ? most_tallies() : blocks;
        Team team(std::min(job_.team.size(), kMostTallies));
        job_.monitor.expect(static_cast<double>(columns_.rows) * row_work);
        size_t reported = 0;
        for (size_t start = 0; start < blocks; start += wave) {
            const size_t count = std::min(wave, blocks - start);
            team.for_each(count, [&](size_t index, size_t member) {
                Monitor unwatched;
                Team alone(1);
                const size_t first = (start + index) * block;
                const size_t end = std::min(first + block, columns_.rows);
                for (size_t row = first; row < end; row += chunk) {
                    run({network, unwatched, alone}, worker(member), row, index);
                }
                if (member != 0) return;
                job_.monitor.advance(static_cast<double>(end - reported) * row_work);
                reported = end;
            });
            for (size_t tally = 0; tally < count; ++tally) collect(tally);
        }
    }

    const Job& job_;
    Workspace& workspace_;
    const RowVisitor& visitor_;
    const Columns columns_;
    std::vector<std::unique_ptr<RowWorker>> workers_;  // by member
    Plan together_;
    double row_work_ = 0;
};

}  // namespace

void for_each_row(const Job& job, Workspace& workspace, const bnet_cases& cases,
                  const RowVisitor& visitor) {
    require(cases.rows >= 0 && workspace.question.each.empty() && workspace.question.best.empty());
    if (cases.rows > 0) RowRunner(job, workspace, cases, visitor).run();
}

}  // namespace bnet
