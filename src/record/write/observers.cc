#include "record/write/observers.h"

#include <algorithm>
#include <new>

#include "base/name_table.h"
#include "base/text/text.h"

namespace stint {
namespace {

std::array<ScopeObserver*, kMaxObservers> observers;
std::atomic<size_t> observer_count{0};  // Its release publishes the observers below it.

std::string ObservedName(std::string_view name) {
  std::array<char, NameTable::kMaxNameBytes> buffer;
  return std::string(CutToLimit(name, buffer.size(), buffer.data()));
}

void Push(const ObservedScope& scope) {
  for (size_t i = 0; i < scope.observer_count; ++i) {
    observers[i]->Push(scope.name.c_str(), scope.type);
  }
}

void Pop(const ObservedScope& scope) {
  for (size_t i = 0; i < scope.observer_count; ++i) observers[i]->Pop();
}

void Disown(ObservedScope* scope) {
  if (scope->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete scope;
}

}  // namespace

bool AddObserver(std::unique_ptr<ScopeObserver> observer) {
  const size_t count = ObserverCount();
  if (count == kMaxObservers) return false;
  observers[count] = observer.release();
  observer_count.store(count + 1, std::memory_order_release);
  return true;
}

size_t ObserverCount() { return observer_count.load(std::memory_order_acquire); }

void MarkForObservers(std::string_view name, TracerEventType type) noexcept {
  try {
    const std::string text = ObservedName(name);
    for (size_t i = 0; i < ObserverCount(); ++i) observers[i]->Mark(text.c_str(), type);
  } catch (const std::bad_alloc&) {
    // The observers miss it.
  }
}

ObservedStack::~ObservedStack() {
  while (!scopes_.empty()) Remove(*scopes_.back());
}

ObservedScope* ObservedStack::Begin(std::string_view name, TracerEventType type) noexcept {
  PopThoseEndedElsewhere();
  try {
    auto scope = std::make_unique<ObservedScope>();
    scope->name = ObservedName(name);
    scope->type = type;
    scope->observer_count = ObserverCount();
    scopes_.push_back(scope.get());
    Push(*scope);
    return scope.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void ObservedStack::Detach(ObservedScope& scope) noexcept {
  if (scope.is_detached || !Remove(scope)) return;
  scope.is_detached = true;  // NOLINT(clang-analyzer-cplusplus.NewDelete): its handle owns it too.
  for (size_t i = 0; i < scope.observer_count; ++i) {
    scope.ranges[i] = observers[i]->BeginRange(scope.name.c_str(), scope.type);
  }
}

void ObservedStack::End(ObservedScope& scope, ObservedStack* own) noexcept {
  if (scope.is_detached) {
    for (size_t i = 0; i < scope.observer_count; ++i) observers[i]->EndRange(scope.ranges[i]);
  } else if (own != nullptr) {
    own->PopThoseEndedElsewhere();
    own->Remove(scope);
    own->PopThoseEndedElsewhere();
  }
  Disown(&scope);  // NOLINT(clang-analyzer-cplusplus.NewDelete): as above.
}

bool ObservedStack::Remove(ObservedScope& scope) {
  const auto found = std::find(scopes_.rbegin(), scopes_.rend(), &scope);
  if (found == scopes_.rend()) return false;
  std::for_each(scopes_.rbegin(), found + 1, [](const ObservedScope* each) { Pop(*each); });
  const auto newer = scopes_.erase(found.base() - 1);
  std::for_each(newer, scopes_.end(), [](const ObservedScope* each) { Push(*each); });
  Disown(&scope);
  return true;
}

void ObservedStack::PopThoseEndedElsewhere() {
  while (!scopes_.empty() && scopes_.back()->owners.load(std::memory_order_relaxed) == 1) {
    Remove(*scopes_.back());
  }
}

}  // namespace stint
