#include "record/write/late_argument_list.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "trace/chunk/chunk_records.h"

namespace stint {

LateArgumentList::LateArgumentList(DetachedTable& table, uint64_t token, bool is_listed)
    : table_(table), token_(token), record_{} {
  if (is_listed) size_ = std::max(kHeadBytes, table.Take(KeyOf(token), record_.data()));
}

void LateArgumentList::Set(uint32_t serial, const ArgumentTexts& argument) {
  const DetachedTable::Buffer before = record_;
  const std::string_view earlier(&before[kHeadBytes],
                                 std::exchange(size_, kHeadBytes) - kHeadBytes);
  try {
    chunk::ForEach<chunk::RestatedArgument>(earlier, [&](const auto& each, std::string_view text) {
      if (each.key_size != argument.key.size() || !StartsWith(text, argument.key.kept))
        AppendRestated(each, {text, text.size()}, {}, record_, size_);
    });
  } catch (const std::exception&) {
    // Only another process, writing to the ring file, could have garbled them.
  }
  AppendRestated(argument.At(serial), argument.key, argument.value, record_, size_);
}

bool LateArgumentList::PutInTable() {
  if (size_ == kHeadBytes) return false;
  chunk::Put(chunk::RestatedLateArguments{token_}, size_ - kHeadBytes, record_.data());
  table_.Add(KeyOf(token_), {record_.data(), size_});
  return true;
}

}  // namespace stint
