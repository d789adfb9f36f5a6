#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/os/mapping.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// The detached scopes that are open, where a ring cannot overwrite them. One that the inline code
// has detached starts out as a mere token in a slot of its lane, which still holds its records.
// Thread-safe, without locks.
class DetachedTable {
 public:
  using Buffer = std::array<char, sizeof ring::DetachedEntry::words>;

  DetachedTable(const Mapping::Place& entries, const Mapping::Place& slots)
      : memory_(entries), slot_memory_(slots) {}

  std::atomic<uint64_t>* slots() const {
    return reinterpret_cast<std::atomic<uint64_t>*>(slot_memory_.data());
  }
  // False if the scope is not there. The first slots are the device lane's, and always empty.
  bool ClearSlot(uint32_t slot, uint64_t token) const {
    std::atomic<uint64_t>& own = slots()[slot];
    return own.load() == token && own.compare_exchange_strong(token, 0);
  }

  // `record` is a chunk::RestatedDetach, or a LateArgumentList, that fits a Buffer. If there is no
  // room it is left out, so that the oldest scopes, which need it most, stay.
  void Add(uint64_t token, std::string_view record);
  // Copies its record to any `out`, which has a Buffer's room, and returns how many bytes that
  // took.
  size_t Take(uint64_t token, char* out);
  // A record for each, one after another, if the log has this many lanes.
  std::string Copy(size_t lanes) const;

  const Mapping& memory() const { return memory_; }
  const Mapping& slot_memory() const { return slot_memory_; }

 private:
  size_t size() const { return memory_.size() / sizeof(ring::DetachedEntry); }
  ring::DetachedEntry& EntryAt(size_t index) const {
    return reinterpret_cast<ring::DetachedEntry*>(memory_.data())[index];
  }
  ring::DetachedEntry& Probe(uint64_t token, size_t attempt) const;

  Mapping memory_;
  Mapping slot_memory_;
  std::atomic<bool> is_used_{false};  // Until then its pages are left untouched.
};

}  // namespace stint
