// Running one step. Each entry of the result is totalled by one thread, in an order that the plan
// fixes, so the number of threads cannot change it.
#pragma once

#include "monitor.h"
#include "planning/plan.h"
#include "running/buffer.h"
#include "running/tiles.h"
#include "team.h"

namespace bnet {

// Who is asking, and what the job may use.
struct Job {
    const Network& network;
    Monitor& monitor;
    Team& team;
};

struct Operands {
    const double* left;
    const double* right;
    double* result;
};

class Contractor {
public:
    void contract(const Job& job, const Plan& plan, const Step& step, bool in_logs,
                  Operands operands);

private:
    // One thread's gathered tiles.
    struct Scratch {
        Buffer left, right;
        const double* right_origin = nullptr;  // of what `right` holds
    };
    struct Tiled;

    void contract_tiled(const Job& job, Span<Loop> loops, const Step& step, Semiring semiring,
                        Operands operands);

    std::vector<Offsets> outer_, rows_, lanes_, depth_;
    std::vector<Scratch> scratch_;
};

}  // namespace bnet
