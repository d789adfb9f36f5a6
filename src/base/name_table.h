#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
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
    uint64_t tag;  // Or 0. See detail::NameTag.
    std::string_view tag_text;
  };

  NameEntries() = default;
  explicit NameEntries(std::string_view bytes) : bytes_(bytes) {}

  Name Get(NameRef ref) const;
  // For a reference or entries that cannot be trusted: whether Get() is safe.
  bool Has(NameRef ref) const;

 private:
  bool HasEntry(NameRef ref, bool may_be_tagged) const;
  bool IsTagged(NameRef ref) const;
  detail::NameTag TagOf(NameRef ref) const;
  Name GetUntagged(NameRef ref) const;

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
  NameRef Intern(std::string_view text, uint32_t kind) { return Intern(text, kind, {}); }
  // The same with a tag, which is not 0. It is slow, so try Find() first.
  NameRef Intern(std::string_view text, uint32_t kind, uint64_t tag, std::string_view tag_text);
  // Returns 0 if it is not there.
  NameRef Find(std::string_view text, uint32_t kind, uint64_t tag = 0) const;
  bool Holds(NameRef ref, std::string_view text, uint32_t shape, uint64_t tag) const;
  bool HasRoomFor(std::string_view text) const;
  // Arguments' keys may be made at run time, and must not crowd names out.
  bool TakeRoomForKeys();
  // Nor must counters, which stop adding theirs then.
  bool IsHalfFull() const;
  Name Get(NameRef ref) const { return entries().Get(ref); }
  NameEntries entries() const { return NameEntries({entries_, entry_capacity_}); }
  // The bytes of those that have been interned by now.
  std::string CopyEntries() const;
  // The same in place, where they will never change. Nothing while one is being written.
  std::optional<std::string_view> SettledEntries() const;

  detail::NameIndex index() const { return {slots_, entries_, slot_mask_}; }
  size_t max_names() const { return (slot_mask_ + 1) / 2; }

  // Frees the memory. Threads still using the table get wrong answers, but come to no harm.
  void Discard() const { memory_.Discard(); }
  const Mapping& memory() const { return memory_; }

 private:
  NameRef Intern(std::string_view text, uint32_t kind, const detail::NameTag& tag);
  NameRef Append(std::string_view text, uint32_t shape, const detail::NameTag& tag);

  Mapping memory_;
  uint64_t slot_mask_;
  std::atomic<NameRef>* slots_;
  char* entries_;
  size_t entry_capacity_;
  std::atomic<size_t> entry_bytes_;
  std::atomic<size_t> settled_bytes_{
      sizeof(detail::NameEntry)};  // As many, unless some are being written.
  std::atomic<uint32_t> name_count_{0};
  std::atomic<uint32_t> key_lists_{0};
};

}  // namespace stint
