// A dynamic network: planning its first step and a later one, and sharing its sequences out.
#pragma once

#include "running/workspace.h"

namespace bnet {

// Does the workspace's question for every sequence, as bnet.h describes for bnet_follow.
void follow(const Job& job, Workspace& workspace, const bnet_chain& chain);

}  // namespace bnet
