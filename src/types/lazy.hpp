#pragma once

#include <atomic>
#include <memory>

namespace winnow {

/// An immutable value that is made on first use. Threads that race each make one, and one of them is kept, so no
/// lock is held while a file is read.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  /// Returns null until the value has been made.
  const T* IfMade() const { return value_.load(std::memory_order_acquire); }
  bool is_made() const { return IfMade() != nullptr; }

  /// Returns the value, and calls `make` for it if there is none yet. If `make` throws, the next call tries again.
  template <class Make>
  const T& Get(const Make& make) const {
    const T* known = IfMade();
    if (known != nullptr) {
      return *known;
    }
    std::unique_ptr<const T> made(new T(make()));  // NOLINT(modernize-make-unique): T needn't be movable
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace winnow
