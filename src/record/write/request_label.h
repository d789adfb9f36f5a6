#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stint/arg.h"

namespace stint {

// What each stretch of work repeats of its request: the name, and the arguments that fit.
class RequestLabel {
 public:
  static constexpr size_t kMaxNameBytes = 128;

  RequestLabel() = default;
  // The name must fit.
  RequestLabel(std::string_view request_name, int level);

  std::string_view work_name() const { return {bytes_.data(), name_size_}; }
  int level() const { return level_; }

  // An argument that does not fit is left out, and so is its key's earlier value.
  void Set(Args args);
  // Leaves only the arguments that the other has too, with the same values.
  void KeepShared(const RequestLabel& other);

  template <typename Visitor>
  void ForEachArg(Visitor visit) const {
    for (size_t at = name_size_; at != size_; at += PackedAt(at).size())
      visit(Unpack(PackedAt(at)));
  }

 private:
  std::string_view PackedAt(size_t at) const;
  static Arg Unpack(std::string_view packed);
  template <typename Predicate>
  void RemoveIf(Predicate is_unwanted);

  int level_ = 0;
  uint16_t name_size_ = 0;
  uint16_t size_ = 0;
  // The name. Then, for each argument, a byte each for its type and the sizes of its key and its
  // value, and those two.
  std::array<char, 256> bytes_{};
};

}  // namespace stint
