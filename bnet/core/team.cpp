#include "team.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "processor.h"

namespace bnet {

Team::~Team() {
    if (threads_.empty()) return;
    {
        const std::scoped_lock lock(mutex_);
        ending_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

// The next step is often microseconds away, and waking a thread takes longer than that.
template <class Condition>
std::unique_lock<std::mutex> Team::wait_until(Condition condition) {
    for (int spins = 0; spins < 500 && !condition(); ++spins) std::this_thread::yield();
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait(lock, condition);
    return lock;
}

void Team::for_each(size_t count, const Task& task) {
    if (count < 2 || size_ < 2) {
        for (size_t index = 0; index < count; ++index) task(index, 0);
        return;
    }
    recruit(std::min(count, size_));
    {
        const std::scoped_lock lock(mutex_);
        task_ = &task;
        count_ = count;
        next_ = 0;
        ++round_;
    }
    changed_.notify_all();
    work(0);
    const auto lock = wait_until([&] { return busy_ == 0; });
    task_ = nullptr;
    if (std::exchange(underflowed_, false)) note_underflow();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::recruit(size_t members) {
    try {
        while (threads_.size() + 1 < members) {
            threads_.emplace_back(&Team::serve, this, threads_.size() + 1);
        }
    } catch (const std::system_error&) {
        size_ = threads_.size() + 1;  // the system has no more to give
    }
}

void Team::serve(size_t member) {
    for (size_t seen = 0;;) {
        auto lock = wait_until([&] { return ending_ || round_ != seen; });
        if (ending_) return;
        seen = round_;
        if (task_ == nullptr) continue;  // the others have finished it
        ++busy_;
        lock.unlock();
        forget_underflow();
        work(member);
        lock.lock();
        underflowed_ |= underflowed();
        --busy_;
        changed_.notify_all();
    }
}

void Team::work(size_t member) {
    try {
        for (size_t index = next_++; index < count_; index = next_++) (*task_)(index, member);
    } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
    }
}

}  // namespace bnet
