#include "tests/support/fiber.hpp"

#include <cstdint>
#include <vector>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TESTING_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define TESTING_ADDRESS_SANITIZER
#endif

#if defined(_WIN32)
#include <windows.h>
#elif defined(__x86_64__) && defined(__ELF__)
// swapcontext makes a system call, which would be most of the suite's time.
extern "C" void testing_switch_stack(void** save, void* load);
asm(R"(
  .text
  .type testing_switch_stack, @function
testing_switch_stack:
  pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
  ret
)");
#else
#include <ucontext.h>
#endif

#if defined(TESTING_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#endif

namespace testing {

struct fiber::state {
  static constexpr size_t stack_bytes = size_t{512} << 10;
  static inline thread_local state* running = nullptr;

  void (*body)(void*) = nullptr;
  void* argument = nullptr;

  static void start() { running->body(running->argument); }

#if defined(_WIN32)
  void *inside = CreateFiber(stack_bytes, [](void*) { start(); }, nullptr), *outside = nullptr;

  ~state() { DeleteFiber(inside); }
  void enter() {
    static thread_local void* const thread = ConvertThreadToFiber(nullptr);
    outside = thread;
    SwitchToFiber(inside);
  }
  void leave() const { SwitchToFiber(outside); }
#else
  std::vector<void*> stack = std::vector<void*>(stack_bytes / sizeof(void*));

#if defined(TESTING_ADDRESS_SANITIZER)
  ~state() { __asan_unpoison_memory_region(static_cast<void*>(stack.data()), stack_bytes); }
#endif
#if defined(__x86_64__) && defined(__ELF__)
  void *inside = nullptr, *outside = nullptr;

  state() {
    stack[stack.size() - 2] = reinterpret_cast<void*>(&start);  // Above it, a null return address.
    inside = static_cast<void*>(&stack[stack.size() - 8]);      // Below it, six registers.
  }
  void enter() { testing_switch_stack(&outside, inside); }
  void leave() { testing_switch_stack(&inside, outside); }
#else
  ucontext_t inside{}, outside{};

  state() {
    getcontext(&inside);
    inside.uc_stack.ss_sp = stack.data();
    inside.uc_stack.ss_size = stack_bytes;
    makecontext(&inside, start, 0);
  }
  void enter() { swapcontext(&outside, &inside); }
  void leave() { swapcontext(&inside, &outside); }
#endif
#endif
};

fiber::fiber(void (*body)(void*), void* argument) : state_(std::make_unique<state>()) {
  state_->body = body;
  state_->argument = argument;
}

fiber::~fiber() = default;

void fiber::resume() {
  state::running = state_.get();
  state_->enter();
}

void fiber::yield() { state_->leave(); }

}  // namespace testing
