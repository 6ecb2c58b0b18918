// The jobs on many cases. Each answers the workspace's question, as bnet.h describes.
#pragma once

#include "running/workspace.h"

namespace bnet {

void score(const Job& job, Workspace& workspace, const bnet_cases& cases, double* outputs);

// The E step of EM. An entry's expected count is its value times its derivative.
void count(const Job& job, Workspace& workspace, const bnet_cases& cases, const double* row_weights,
           double* logs, double* gradient);

void impute(const Job& job, Workspace& workspace, const bnet_cases& cases,
            const bnet_choices& choices);

}  // namespace bnet
