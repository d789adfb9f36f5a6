#include "pass/pass_names.h"

#include <stint/detail/pass_path.h>

#include <array>
#include <exception>
#include <utility>

#include "base/text/text.h"

namespace stint {

std::optional<uint32_t> PassNames::Add(std::string_view name) noexcept {
  std::array<char, NameTable::kMaxNameBytes> buffer;
  name = CutToLimit(name, buffer.size(), buffer.data());
  try {
    if (refs_.size() == refs_.capacity()) refs_.reserve(2 * refs_.size() + 64);
    do {
      if (const NameRef ref = table_ ? table_->Intern(name, detail::kPassKind) : 0; ref != 0) {
        const uint32_t number = table_->Get(ref).index;
        if (number == refs_.size()) refs_.push_back(ref);
        return number;
      }
    } while (Grow());
  } catch (const std::exception&) {
    // Out of memory, which is one more way to have no room.
  }
  return std::nullopt;
}

bool PassNames::Matches(uint32_t number, std::string_view name) const noexcept {
  std::array<char, NameTable::kMaxNameBytes> buffer;
  return (*this)[number] == CutToLimit(name, buffer.size(), buffer.data());
}

std::string_view PassNames::operator[](uint32_t number) const noexcept {
  return number < refs_.size() ? table_->Get(refs_[number]).text : kOtherName;
}

// Adding the names again in their order keeps their numbers.
bool PassNames::Grow() {
  constexpr size_t kFirstBytes = size_t{64} << 10;
  if (bytes_ >= kMaxBytes) return false;
  const size_t bytes = bytes_ == 0 ? kFirstBytes : 4 * bytes_;
  auto table = std::make_unique<NameTable>(bytes);
  for (NameRef& ref : refs_) ref = table->Intern(table_->Get(ref).text, detail::kPassKind);
  table_ = std::move(table);
  bytes_ = bytes;
  return true;
}

}  // namespace stint
