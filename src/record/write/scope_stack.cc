#include "record/write/scope_stack.h"

#include <algorithm>
#include <new>

namespace stint {
namespace {

int64_t BytesOf(size_t entries) {
  return static_cast<int64_t>(entries * sizeof(detail::OpenScope));
}

}  // namespace

ScopeStack::ScopeStack(detail::LaneHead& head) : head_(head) {
  Use(shallow_.data(), shallow_.size(), 0);
}

size_t ScopeStack::Search(uint64_t token) const {
  // Tokens rise from the oldest to the newest.
  const detail::OpenScope* const oldest = head_.sentinel + 1;
  const detail::OpenScope* const found = std::partition_point(
      oldest, oldest + depth(), [token](const auto& scope) { return scope.token < token; });
  if (found == oldest + depth() || found->token != token) return depth();
  return static_cast<size_t>(found - oldest);
}

bool ScopeStack::Reserve(std::atomic<int64_t>& allowance) noexcept {
  if (head_.top != head_.top_limit) return true;
  const int64_t bytes = BytesOf(size());
  if (allowance.fetch_sub(bytes, std::memory_order_relaxed) >= bytes) {
    try {
      PagedVector<detail::OpenScope> larger(2 * size());
      std::copy_n(head_.sentinel, size(), larger.begin());
      Use(larger.data(), larger.size(), depth());
      deep_.swap(larger);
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
  if (!deep_.empty())
    allowance.fetch_add(BytesOf(deep_.size() - shallow_.size()), std::memory_order_relaxed);
  Use(shallow_.data(), shallow_.size(), 0);
  deep_ = PagedVector<detail::OpenScope>();
}

void ScopeStack::Use(detail::OpenScope* entries, size_t size, size_t depth) {
  head_.sentinel = entries;
  head_.top = entries + depth;
  head_.top_limit = entries + size - 1;
}

}  // namespace stint
