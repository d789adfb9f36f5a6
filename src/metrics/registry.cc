#include "metrics/registry.h"

#include <algorithm>
#include <array>
#include <new>

#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kNameBytes = size_t{4} << 20;

using NameBuffer = std::array<char, NameTable::kMaxNameBytes + 1>;

std::string_view JoinedName(std::string_view name, std::string_view suffix, NameBuffer& buffer) {
  if (suffix.empty() && name.size() <= NameTable::kMaxNameBytes) return name;
  size_t size = name.copy(buffer.data(), buffer.size());
  size += suffix.copy(buffer.data() + size, buffer.size() - size);
  return CutToLimit({buffer.data(), size}, NameTable::kMaxNameBytes, buffer.data());
}

}  // namespace

EntryNames::EntryNames()
    : table_(kNameBytes),
      memory_(detail::kEntryIdCount * sizeof(NameRef)),
      refs_(reinterpret_cast<std::atomic<NameRef>*>(memory_.data())) {
  Add(kOtherName);
}

EntryId EntryNames::Add(std::string_view name, std::string_view suffix) noexcept {
  constexpr EntryId kOther = 1;
  NameBuffer buffer;
  const NameRef ref = table_.Intern(JoinedName(name, suffix, buffer), 0);
  const EntryId id = ref == 0 ? kOther : table_.Get(ref).index + 1;
  if (ref == 0 || id == detail::kEntryIdCount) return kOther;
  if (refs_[id].load() == 0) {
    for (EntryId end = end_.load(); end <= id && !end_.compare_exchange_weak(end, id + 1);) {
    }
    refs_[id].store(ref);
  }
  return id;
}

std::optional<EntryId> EntryNames::Find(std::string_view name) const {
  NameBuffer buffer;
  const NameRef ref = table_.Find(JoinedName(name, {}, buffer), 0);
  const EntryId id = ref == 0 ? 0 : table_.Get(ref).index + 1;
  if (id == 0 || id == detail::kEntryIdCount || !Has(id)) return std::nullopt;
  return id;
}

std::string_view EntryNames::NameOf(EntryId id) const {
  return id == 0 ? kUnconstructedName : table_.Get(refs_[id].load()).text;
}

std::vector<EntryId> EntryNames::Sorted() const {
  std::vector<EntryId> ids;
  for (EntryId id = 0, last = end(); id < last; ++id) {
    if (Has(id)) ids.push_back(id);
  }
  std::sort(ids.begin(), ids.end(), [this](EntryId a, EntryId b) { return NameOf(a) < NameOf(b); });
  return ids;
}

Registry* Registry::Get() noexcept {
  alignas(Registry) static std::array<char, sizeof(Registry)> storage;
  static Registry* const kRegistry = []() -> Registry* {
    try {
      return new (storage.data()) Registry;
    } catch (const std::exception&) {
      return nullptr;
    }
  }();
  return kRegistry;
}

}  // namespace stint
