#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/os/mapping.h"
#include "stint/detail/name_key.h"

namespace stint {

using detail::NameRef;

// The entries of a name table, or a copy of them.
class NameEntries {
 public:
  struct Name {
    std::string_view text;
    uint32_t kind;
    uint32_t index;
  };

  NameEntries() = default;
  explicit NameEntries(std::string_view bytes) : bytes_(bytes) {}

  Name Get(NameRef ref) const;
  // For a reference or entries that cannot be trusted: whether Get() is safe.
  bool Has(NameRef ref) const;

 private:
  std::string_view bytes_;
};

// Interns names in a fixed amount of memory. Any number of threads may use it, without locks.
class NameTable {
 public:
  static constexpr size_t kMaxNameBytes = 4096;

  using Name = NameEntries::Name;

  // Where the entries start in a table of this size.
  static size_t EntriesOffset(size_t bytes);

  explicit NameTable(const Mapping::Place& place);
  explicit NameTable(size_t bytes) : NameTable(Mapping::Place{bytes}) {}

  // Returns 0 if the name is new and the table is full.
  NameRef Intern(std::string_view text, uint32_t kind);
  // Returns 0 if it is not there.
  NameRef Find(std::string_view text, uint32_t kind) const;
  Name Get(NameRef ref) const { return entries().Get(ref); }
  NameEntries entries() const { return NameEntries({entries_, entry_capacity_}); }
  // The bytes of those that have been interned by now.
  std::string CopyEntries() const;

  detail::NameIndex index() const { return {slots_, entries_, slot_mask_}; }
  size_t max_names() const { return (slot_mask_ + 1) / 2; }

  // Frees the memory. Threads still using the table get wrong answers, but come to no harm.
  void Discard() const { memory_.Discard(); }
  const Mapping& memory() const { return memory_; }

 private:
  bool Holds(NameRef ref, std::string_view text, uint32_t shape) const;
  NameRef Append(std::string_view text, uint32_t shape);

  Mapping memory_;
  uint64_t slot_mask_;
  std::atomic<NameRef>* slots_;
  char* entries_;
  size_t entry_capacity_;
  std::atomic<size_t> entry_bytes_;
  std::atomic<uint32_t> name_count_{0};
};

}  // namespace stint
