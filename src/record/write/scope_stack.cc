#include "record/write/scope_stack.h"

#include <algorithm>
#include <new>

namespace stint {
namespace {

constexpr size_t kFirstSize = 32;

int64_t BytesOf(size_t entries) {
  return static_cast<int64_t>(entries * sizeof(detail::OpenScope));
}

}  // namespace

ScopeStack::ScopeStack(detail::LaneHead& head) : head_(head) { Resize(kFirstSize, 0); }

size_t ScopeStack::Search(uint64_t token) const {
  // Tokens rise from the oldest to the newest.
  const detail::OpenScope* const oldest = entries_.data() + 1;
  const detail::OpenScope* const found = std::partition_point(
      oldest, oldest + depth(), [token](const auto& scope) { return scope.token < token; });
  if (found == oldest + depth() || found->token != token) return depth();
  return static_cast<size_t>(found - oldest);
}

bool ScopeStack::Reserve(std::atomic<int64_t>& allowance) noexcept {
  if (head_.top != head_.top_limit) return true;
  const int64_t bytes = BytesOf(entries_.size());
  if (allowance.fetch_sub(bytes, std::memory_order_relaxed) >= bytes) {
    try {
      Resize(2 * entries_.size(), depth());
      return true;
    } catch (const std::bad_alloc&) {
      // The caller drops the scope.
    }
  }
  allowance.fetch_add(bytes, std::memory_order_relaxed);
  return false;
}

void ScopeStack::Remove(size_t position) {
  std::copy(&(*this)[position] + 1, head_.top + 1, &(*this)[position]);
  --head_.top;
}

void ScopeStack::Clear(std::atomic<int64_t>& allowance) noexcept {
  head_.top = entries_.data();
  const size_t extra = entries_.size() - kFirstSize;
  if (extra == 0) return;
  try {
    Resize(kFirstSize, 0);
    allowance.fetch_add(BytesOf(extra), std::memory_order_relaxed);
  } catch (const std::bad_alloc&) {
    // The lane's next thread inherits the large stack.
  }
}

void ScopeStack::Resize(size_t size, size_t kept_depth) {
  std::vector<detail::OpenScope> entries(size);
  if (kept_depth != 0) std::copy_n(entries_.begin(), kept_depth + 1, entries.begin());
  entries_ = std::move(entries);
  head_.top = &entries_[kept_depth];
  head_.top_limit = &entries_.back();
}

}  // namespace stint
