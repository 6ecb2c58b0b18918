// Room for doubles that is aligned for vectors, and not cleared.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "basics.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bnet {

class Buffer {
public:
    static constexpr size_t kCacheLine = 64, kHugePage = size_t{2} << 20;  // bytes

    // What it held is lost if it has to grow.
    double* reserve(double entries) {
        if (entries > static_cast<double>(size_) || start_ == nullptr) allocate(entries);
        return start_;
    }

    size_t size() const { return size_; }

    void release() {
        block_.reset();
        start_ = nullptr;
        size_ = 0;
    }

private:
    struct Free {
        void operator()(void* block) const { std::free(block); }
    };

    void allocate(double entries) {
        release();
        if (entries > static_cast<double>(SIZE_MAX / 32)) throw std::bad_alloc();
        const size_t bytes = static_cast<size_t>(entries) * sizeof(double);
        const size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
        size_t room = bytes + alignment;
        block_.reset(std::malloc(room));
        void* start = block_.get();
        if (start == nullptr) throw std::bad_alloc();
        start_ = static_cast<double*>(std::align(alignment, bytes, start, room));
        size_ = bytes / sizeof(double);
#ifdef MADV_HUGEPAGE
        // Fresh memory a small page at a time takes longer than the arithmetic that fills it.
        if (alignment == kHugePage) madvise(start_, bytes, MADV_HUGEPAGE);
#endif
    }

    std::unique_ptr<void, Free> block_;
    double* start_ = nullptr;
    size_t size_ = 0;
};

}  // namespace bnet
