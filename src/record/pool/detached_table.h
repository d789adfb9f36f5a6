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

// The detached scopes that are open, where a ring cannot overwrite them. Thread-safe, without
// locks.
class DetachedTable {
 public:
  using Buffer = std::array<char, sizeof ring::DetachedEntry::words>;

  explicit DetachedTable(const Mapping::Place& place) : memory_(place) {}

  // `record` is a chunk::RestatedDetach that fits a Buffer. If there is no room it is left out, so
  // that the oldest scopes, which need it most, stay.
  void Add(uint64_t token, std::string_view record);
  // Returns its record if it has one, and there is a buffer.
  std::string_view Take(uint64_t token, Buffer* buffer);
  // All the records, one after another.
  std::string Copy() const;

  const Mapping& memory() const { return memory_; }

 private:
  size_t size() const { return memory_.size() / sizeof(ring::DetachedEntry); }
  ring::DetachedEntry& EntryAt(size_t index) const {
    return reinterpret_cast<ring::DetachedEntry*>(memory_.data())[index];
  }
  ring::DetachedEntry& Probe(uint64_t token, size_t attempt) const;

  Mapping memory_;
  std::atomic<bool> is_used_{false};  // Until then its pages are left untouched.
};

}  // namespace stint
