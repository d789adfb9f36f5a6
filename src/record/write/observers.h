// Tells the registered ScopeObservers of scopes, as ranges that always nest and always close.
#pragma once

#include <stint/detail/hot_path.h>
#include <stint/scope_observer.h>

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace stint {

inline constexpr size_t kMaxObservers = 4;

// One thread at a time may add. False if there is no room.
bool AddObserver(std::unique_ptr<ScopeObserver> observer);
size_t ObserverCount();
void MarkForObservers(std::string_view name, TracerEventType type) noexcept;

// It belongs to its handle until it ends, and to its thread's stack until it is popped.
struct ObservedScope {
  detail::ScopeHandle recorded;
  std::string name;
  TracerEventType type{};
  size_t observer_count = 0;
  bool is_detached = false;
  std::array<uint64_t, kMaxObservers> ranges{};
  std::atomic<int> owners{2};
};

// The whole token of a handle whose `lane` is really an ObservedScope, which has the true handle.
inline constexpr uint64_t kObservedToken = uint64_t{1} << 61;

inline ObservedScope* ObservedOf(detail::ScopeHandle scope) {
  return scope.token == kObservedToken ? reinterpret_cast<ObservedScope*>(scope.lane) : nullptr;
}

// One thread's pushed scopes.
class ObservedStack {
 public:
  ObservedStack() = default;
  ~ObservedStack();
  ObservedStack(const ObservedStack&) = delete;
  ObservedStack& operator=(const ObservedStack&) = delete;

  // Null if there is no memory.
  ObservedScope* Begin(std::string_view name, TracerEventType type) noexcept;
  void Detach(ObservedScope& scope) noexcept;
  // `own` is the calling thread's stack, if it has one. A scope of another thread is popped at that
  // thread's next scope, or its exit.
  static void End(ObservedScope& scope, ObservedStack* own) noexcept;

 private:
  bool Remove(ObservedScope& scope);
  void PopThoseEndedElsewhere();

  std::vector<ObservedScope*> scopes_;
};

}  // namespace stint
