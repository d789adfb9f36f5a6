#include "record/write/request_label.h"

#include <cstring>

#include "stint/detail/name_key.h"
#include "trace/model/request.h"

namespace stint {
namespace {

constexpr size_t kPackedHeadBytes = 3;

std::string_view KeyOfPacked(std::string_view packed) {
  return packed.substr(kPackedHeadBytes, static_cast<uint8_t>(packed[1]));
}

}  // namespace

RequestLabel::RequestLabel(std::string_view request_name, int level) : level_(level) {
  const size_t prefix_size = kWorkPrefix.copy(bytes_.data(), kWorkPrefix.size());
  size_ = name_size_ =
      static_cast<uint16_t>(prefix_size + request_name.copy(&bytes_[prefix_size], kMaxNameBytes));
}

std::string_view RequestLabel::PackedAt(size_t at) const {
  return {&bytes_[at], kPackedHeadBytes + static_cast<uint8_t>(bytes_[at + 1]) +
                           static_cast<uint8_t>(bytes_[at + 2])};
}

Arg RequestLabel::Unpack(std::string_view packed) {
  detail::ArgData data;
  data.type = static_cast<detail::ArgType>(packed[0]);
  data.key = KeyOfPacked(packed);
  const std::string_view value = packed.substr(kPackedHeadBytes + data.key.size());
  if (data.type == detail::ArgType::kString) {
    data.text = value;
  } else {
    data.bits = detail::LoadWord<uint64_t>(value.data());
  }
  return detail::Internals::Make<Arg>(data);
}

template <typename Predicate>
void RequestLabel::RemoveIf(Predicate is_unwanted) {
  size_t kept = name_size_;
  for (size_t at = name_size_; at != size_;) {
    const std::string_view packed = PackedAt(at);
    at += packed.size();
    if (is_unwanted(packed)) continue;
    std::memmove(&bytes_[kept], packed.data(), packed.size());
    kept += packed.size();
  }
  size_ = static_cast<uint16_t>(kept);
}

void RequestLabel::Set(Args args) {
  for (const Arg& arg : args) {
    const detail::ArgData& data = detail::Internals::DataOf(arg);
    RemoveIf([&data](std::string_view packed) { return KeyOfPacked(packed) == data.key; });
    const std::string_view bits(reinterpret_cast<const char*>(&data.bits), sizeof data.bits);
    const std::string_view value = data.type == detail::ArgType::kString ? data.text : bits;
    if (kPackedHeadBytes + data.key.size() + value.size() > bytes_.size() - size_) continue;
    char* out = &bytes_[size_];
    *out++ = static_cast<char>(data.type);
    *out++ = static_cast<char>(data.key.size());
    *out++ = static_cast<char>(value.size());
    out += data.key.copy(out, data.key.size());
    out += value.copy(out, value.size());
    size_ = static_cast<uint16_t>(out - bytes_.data());
  }
}

void RequestLabel::KeepShared(const RequestLabel& other) {
  RemoveIf([&other](std::string_view packed) {
    size_t at = other.name_size_;
    while (at != other.size_ && other.PackedAt(at) != packed) at += other.PackedAt(at).size();
    return at == other.size_;
  });
}

}  // namespace stint
