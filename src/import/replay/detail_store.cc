#include "import/replay/detail_store.h"

#include <array>

#include "base/distribution.h"
#include "base/text/text.h"
#include "trace/file/argument_codec.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

// A handle is a page and a place in it, in words. Pages take memory only as they fill.
constexpr size_t kWordBytes = 4;
constexpr unsigned kPlaceBits = 22;
constexpr size_t kPageBytes = kWordBytes << kPlaceBits;
constexpr size_t kMaxPages = size_t{1} << (32 - kPlaceBits);
constexpr size_t kMaxRecordBytes = size_t{1} << 20;
constexpr size_t kMaxSharedTextBytes = size_t{8} << 20;

// Gives JSON one layout, whatever it had: on one line, with a space after each comma and colon.
void Compact(std::string_view json, std::string& compact) {
  compact.clear();
  bool is_in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (!is_in_string && IsJsonSpace(json[i])) continue;
    compact += json[i];
    if (json[i] == '\\') {
      compact += json[++i];
    } else if (json[i] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && (json[i] == ',' || json[i] == ':')) {
      compact += ' ';
    }
  }
}

detail::ArgData DataOf(const JsonToken& value) {
  if (value.kind == JsonToken::kTrue || value.kind == JsonToken::kFalse) {
    return detail::Internals::DataOf(Arg("", value.kind == JsonToken::kTrue));
  }
  if (value.kind == JsonToken::kNumber) {
    if (value.text.find_first_of(".eE") == std::string_view::npos) {
      if (const std::optional<int64_t> number = value.Integer())
        return detail::Internals::DataOf(Arg("", *number));
      if (const std::optional<uint64_t> number = value.Unsigned())
        return detail::Internals::DataOf(Arg("", *number));
    } else if (const std::optional<double> number = value.Double()) {
      return detail::Internals::DataOf(Arg("", *number));
    }
  }
  return detail::Internals::DataOf(Arg("", value.is_present() ? value.text : "null"));
}

}  // namespace

std::string_view WithinTextLimit(std::string_view text, std::string& buffer) {
  if (text.size() < file::kMaxTextBytes) return text;
  buffer.resize(file::kMaxTextBytes);
  return CutToLimit(text, file::kMaxTextBytes - 1, buffer.data());
}

void DetailStore::AddArgument(std::string_view key, const JsonToken& value) {
  if (record_.size() > kMaxRecordBytes) {
    ++dropped_arguments_;
    return;
  }
  if (value.kind == JsonToken::kNested) Compact(value.text, compact_);
  const detail::ArgData data =
      DataOf(value.kind == JsonToken::kNested ? JsonToken{compact_, JsonToken::kString} : value);
  PutText(key);
  record_.Varint(static_cast<uint64_t>(data.type));
  data.type == detail::ArgType::kString ? PutText(data.text)
                                        : record_.Signed(static_cast<int64_t>(data.bits));
}

// An odd number names a shared text, and an even one is the length of what follows.
void DetailStore::PutText(std::string_view text) {
  std::string buffer;
  text = WithinTextLimit(text, buffer);
  const Site* const shared = texts_.FindOrAdd(text, 0, kMaxSharedTextBytes);
  record_.Varint(shared != nullptr ? 2 * uint64_t{shared->index} + 1 : 2 * text.size());
  if (shared == nullptr) record_.Append(text);
}

std::string_view DetailStore::GetText(ByteReader& record) const {
  const uint64_t code = record.Varint();
  return code % 2 == 1 ? texts_[static_cast<uint32_t>(code / 2)].name : record.Bytes(code / 2);
}

DetailStore::Handle DetailStore::Keep() {
  if (record_.size() == 0) return kNone;
  if (pages_.empty() ||
      pages_.back().size() + kMaxVarintBytes + record_.size() + kWordBytes > kPageBytes) {
    if (pages_.size() == kMaxPages) throw Failure("the trace's arguments take over 16 GiB");
    pages_.emplace_back(kWordBytes, '\0').reserve(kPageBytes);
  }
  std::string& page = pages_.back();
  const auto handle =
      static_cast<Handle>((pages_.size() - 1) << kPlaceBits | page.size() / kWordBytes);
  std::array<char, kMaxVarintBytes> size{};
  page.append(size.data(), PutVarint(size.data(), record_.size())).append(record_.view());
  page.append((0 - page.size()) % kWordBytes, '\0');
  record_.Clear();
  return handle;
}

DetailStore::Handle DetailStore::Join(Handle first, Handle second) {
  if (first == kNone || second == kNone) return first | second;
  record_.Append(Read(first).Rest());
  record_.Append(Read(second).Rest());
  return Keep();
}

ByteReader DetailStore::Read(Handle handle) const {
  if (handle == kNone) return ByteReader({});
  const std::string_view page = pages_[handle >> kPlaceBits];
  return ByteReader(ByteReader(page.substr(handle % (1U << kPlaceBits) * kWordBytes)).String());
}

void DetailStore::CopyArguments(ByteReader record, Stream& stream, Scope& scope) const {
  while (!record.empty()) {
    std::string key(GetText(record));
    const auto type = static_cast<detail::ArgType>(record.Varint());
    stream.AddArgument(scope, std::move(key),
                       type == detail::ArgType::kString
                           ? ArgValue(std::string(GetText(record)))
                           : ToArgValue(type, static_cast<uint64_t>(record.Signed()), {}));
  }
}

}  // namespace stint
