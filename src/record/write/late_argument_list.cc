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
        Append(each, {text, text.size()}, {});
    });
  } catch (const std::exception&) {
    // Only another process, writing to the ring file, could have garbled them.
  }
  Append(argument.At(serial), argument.key, argument.value);
}

void LateArgumentList::Append(const chunk::Argument& argument, const BoundedText& key,
                              const BoundedText& value) {
  const size_t text_bytes = key.size() + value.size();
  const size_t bytes = chunk::BytesOf<chunk::RestatedArgument>(text_bytes);
  if (bytes > record_.size() - size_) return;
  value.CopyTo(
      key.CopyTo(chunk::Put(chunk::RestatedArgument{argument}, text_bytes, &record_[size_])));
  size_ += bytes;
}

bool LateArgumentList::PutInTable() {
  if (size_ == kHeadBytes) return false;
  chunk::Put(chunk::RestatedLateArguments{token_}, size_ - kHeadBytes, record_.data());
  table_.Add(KeyOf(token_), {record_.data(), size_});
  return true;
}

}  // namespace stint
