// Work like a program's: several names, nested in an order that varies, with values that change.
#pragma once

#include <stint/record_event.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace stint::bench {

enum class Work : uint8_t { kNested, kNumber, kNumberAndText, kLongName, kInstant, kDetached };

class VariedWork {
 public:
  static constexpr int64_t kScopesInRound = 4;

  // Four scopes, three deep. One round in eight takes another path.
  template <Work kWork>
  STINT_INLINE void Round() {
    if (++round_ % 8 != 0) {
      const RecordEvent request = Begin<kWork>("handle request", 0);
      Begin<kWork>("parse", 1).End();
      const RecordEvent model = Begin<kWork>("run the model", 2);
      const RecordEvent product = Begin<kWork>("matrix multiplication", 3);
    } else {
      const RecordEvent request = Begin<kWork>("handle request", 0);
      Begin<kWork>("look up", 4).End();
      Begin<kWork>("parse", 1).End();
      const RecordEvent reply = Begin<kWork>("reply", 5);
    }
  }

 private:
  template <Work kWork>
  STINT_INLINE RecordEvent Begin(const char* name, size_t index) {
    if constexpr (kWork == Work::kNumber) {
      return RecordEvent(name, {{"request", NextNumber()}});
    } else if constexpr (kWork == Work::kNumberAndText) {
      const uint64_t number = NextNumber();
      return RecordEvent(name, {{"request", number}, {"tenant", tenants_[number >> 9 & 3]}});
    } else if constexpr (kWork == Work::kLongName) {
      return RecordEvent(long_names_[index]);
    } else if constexpr (kWork == Work::kInstant) {
      RecordInstantEvent(name);
      return RecordEvent(detail::InactiveScope{});
    } else {
      RecordEvent scope(name);
      if constexpr (kWork == Work::kDetached) scope.Detach();
      return scope;
    }
  }

  STINT_INLINE uint64_t NextNumber() {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return random_ >> 40;
  }

  static std::string LongName(char letter) {
    return std::string(50, 'n') + letter + std::string(49, 'n');
  }

  uint64_t round_ = 0;
  uint64_t random_ = 1;
  std::array<std::string, 4> tenants_ = {"acme", "globex", "initech", "umbrella corp"};
  std::array<std::string, 6> long_names_ = {LongName('a'), LongName('b'), LongName('c'),
                                            LongName('d'), LongName('e'), LongName('f')};
};

}  // namespace stint::bench
