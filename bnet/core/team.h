// Threads that share a loop with the caller. They start when first needed and end with the job, so
// none is left over to be lost in a fork.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "basics.h"

namespace bnet {

class Team {
public:
    // Is given a task's index, and the member that does it. The caller is member 0.
    using Task = std::function<void(size_t, size_t)>;

    explicit Team(size_t members) : size_(members) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    size_t size() const { return size_; }

    // Does each task once, as if the caller had: it gets any exception, and any note of underflow.
    void for_each(size_t count, const Task& task);

private:
    void recruit(size_t members);
    void serve(size_t member);
    void work(size_t member);
    template <class Condition>
    std::unique_lock<std::mutex> wait_until(Condition condition);

    size_t size_;
    std::vector<std::thread> threads_;
    std::mutex mutex_;
    std::condition_variable changed_;

    const Task* task_ = nullptr;
    size_t count_ = 0;
    std::exception_ptr failure_;
    bool underflowed_ = false;
    std::atomic<size_t> next_{0}, round_{0}, busy_{0};
    std::atomic<bool> ending_{false};
};

}  // namespace bnet
