#pragma once

#include <memory>

namespace testing {

/// A stack of its own that runs until it yields.
class fiber {
 public:
  /// `body` must never return.
  fiber(void (*body)(void*), void* argument);
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// From outside: runs the fiber until it yields.
  void resume();
  /// From inside: returns to whoever resumed it.
  void yield();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace testing
