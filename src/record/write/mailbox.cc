#include "record/write/mailbox.h"

#include <new>

namespace stint {

Mailbox::Receipt Mailbox::Post(const Letter& letter) noexcept {
  const std::lock_guard lock(mutex_);
  if (letter.token < closed_below_) return Receipt::kThreadGone;
  try {
    letters_.push_back(letter);
  } catch (const std::bad_alloc&) {
    return Receipt::kNoMemory;
  }
  if (table_ != nullptr) letters_.back().copy = table_->Add(letter.token, letter.ticks);
  return Receipt::kPosted;
}

std::optional<Mailbox::Letter> Mailbox::Oldest() {
  const std::lock_guard lock(mutex_);
  if (letters_.empty()) return std::nullopt;
  return letters_[delivered_];
}

void Mailbox::RemoveOldest() {
  const std::lock_guard lock(mutex_);
  if (table_ != nullptr) table_->Remove(letters_[delivered_].copy);
  if (++delivered_ * 2 < letters_.size()) return;
  letters_.erase(letters_.begin(), letters_.begin() + static_cast<ptrdiff_t>(delivered_));
  delivered_ = 0;
}

std::vector<Mailbox::Letter> Mailbox::Copy() {
  const std::lock_guard lock(mutex_);
  return {letters_.begin() + static_cast<ptrdiff_t>(delivered_), letters_.end()};
}

bool Mailbox::CloseIfEmpty(uint64_t position) {
  const std::lock_guard lock(mutex_);
  if (letters_.empty()) closed_below_ = position;
  return letters_.empty();
}

}  // namespace stint
